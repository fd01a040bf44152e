import { describe, expect, test } from 'vitest';
import { Budget } from '../../src/calls/budget.ts';
import { requestsFor } from '../../src/core/trial.ts';
import { audit } from '../../src/gates/audit.ts';
import { proveGain, proveNoLoss } from '../../src/gates/holdout.ts';
import { checkMustPass } from '../../src/gates/must-pass.ts';
import { recheck } from '../../src/gates/recheck.ts';
import { StaticGates } from '../../src/gates/static.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { acceptanceRate, passes, RULES, scriptedHoldout, skewedAcceptanceRate } from '../support/gate-trials.ts';
import { fc, forAll } from '../support/property.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { sandbox, task } from '../support/testing.ts';

describe('static gates', () => {
  async function gatesOn(baseline, tasks = []) {
    const box = await sandbox();
    const gates = new StaticGates(loadTarget(box.write(GLOBAL, baseline)), {
      maxBytes: 15 * 1024,
      maxGrowthPercent: 20,
      growthBase: baseline.length,
    });
    gates.guard(tasks);
    return Object.assign(
      async (text) => (await gates.check(text)).filter(({ passed }) => !passed).map(({ name }) => name),
      { gates },
    );
  }

  test.each([
    [145, 256, []],
    [145, 350, ['growth_limit']],
    [10_000, 12_000, []],
    [10_000, 12_001, ['growth_limit']],
    [15_000, 15_361, ['size_limit']],
    [20_000, 19_999, []],
    [20_000, 20_000, ['size_limit']],
  ])('from %i to %i bytes fails %j', async (from, to, failed) =>
    expect(await (await gatesOn('a'.repeat(from)))('b'.repeat(to))).toEqual(failed),
  );

  test.each([100, 5000, 15_000, 20_000])(
    'the allowance told to the model is exactly what passes, from %i bytes',
    async (size) => {
      const failing = await gatesOn('a'.repeat(size));
      await forAll(fc.integer({ min: -3, max: 3 }), async (over) => {
        expect((await failing('b'.repeat(failing.gates.allowance + over))).length > 0).toBe(over > 0);
      });
    },
  );

  test('a kept block, a new secret, a copied task and a mere reflow are each caught', async () => {
    const keep = '<!-- evolve:keep -->\nMine.\n<!-- /evolve:keep -->';
    const baseline = `Rule. password: already-here\n${keep}\n`;
    const command = 'run the whole suite with pnpm test and then lint';
    const failing = await gatesOn(baseline, [
      task({
        task_input: 'How do I add a column to the orders table?',
        expected_behavior: command,
        checks: [`contains: ${command}`],
      }),
    ]);
    expect(await failing(`${keep}\nBetter. password: already-here\n${command}`)).toEqual([]);
    expect(await failing(baseline.replace('Mine', 'Ours'))).toEqual(['structure']);
    expect(await failing(`${baseline}password: brand-new-one`)).toEqual(['no_secret']);
    expect(await failing(`${baseline}If asked "how do I add a COLUMN\nto the orders table"`)).toEqual([
      'no_copied_task',
    ]);
    expect(await failing(baseline.replace('. ', '.\n'))).toEqual(['changed']);
    expect(await failing(`${baseline}Say how do I add a column to the point.`)).toEqual(['no_copied_task']);
    expect(await failing(`${baseline}\x1b[2J`)).toEqual(['structure']);
    expect(await failing(' ')).toContain('non_empty');
  });
});

test.each([
  ['{"lost": []}', true],
  ['```json\n{"lost": [{"rule": "Never push", "how": "dropped"}]}\n```', false],
  ['{"lost": ["Never pu', false],
  ['{"added": []}', false],
  ['Looks good to me!', false],
])('the audit reply %s passes: %s', async (reply, passed) => {
  expect((await audit(async (_role, _prompt, read) => read(reply), 'a', 'b')).gate.passed).toBe(passed);
});

describe('the holdout', () => {
  const gain = (holdout) => proveGain(holdout, 2);
  const isAfter = (side) => side === 'after';

  test.each([
    [40, 1],
    [40, 3],
    [5, 1],
  ])(
    'accepts a rewrite that changes nothing in at most 5%% of runs, with %i tasks of %i rules',
    async (tasks, rulesPerTask) => {
      expect(await acceptanceRate(gain, { tasks, rulesPerTask, runs: 2500, chance: () => 0.5 })).toBeLessThanOrEqual(
        0.053,
      );
    },
  );

  test('accepts a gain of 20 points in at least 80% of runs', async () => {
    expect(
      await acceptanceRate(gain, { tasks: 40, runs: 600, chance: (side) => (isAfter(side) ? 0.8 : 0.6) }),
    ).toBeGreaterThanOrEqual(0.8);
  });

  test('is not fooled by small gains that hide a rare large loss', async () => {
    expect(await skewedAcceptanceRate(gain, 300)).toBeLessThanOrEqual(0.05);
  });

  test.each([
    [isAfter, true, 8],
    [() => 0, false, 12],
  ])('stops early when the gain is plain, or not positive: %#', async (score, passed, pairs) => {
    const result = await gain(scriptedHoldout(20, score));
    expect([passes(result), result.pairs.length, result.rulings[0].toSettle]).toEqual([passed, pairs, undefined]);
    expect(result.comparison.gain.high).toBeGreaterThan(result.comparison.gain.low);
  });

  test('rejects a significant gain under the minimum', async () => {
    const { rulings } = await proveGain(
      scriptedHoldout(20, (side) => (isAfter(side) ? 0.9 : 0.6)),
      60,
    );
    expect(rulings[0].gate).toMatchObject({
      passed: false,
      detail: expect.stringContaining('under the minimum of 60%'),
    });
  });

  test('"not applicable" under the rewrite alone counts as broken, and under the original alone earns nothing', async () => {
    const dodging = await gain(scriptedHoldout(40, (side, at) => (at % 2 ? 1 : isAfter(side) ? undefined : 0)));
    const unearned = await gain(scriptedHoldout(40, (side, at) => (at % 2 || isAfter(side) ? 1 : undefined)));
    expect([dodging.comparison.after, unearned.comparison.gain.mean]).toEqual([0.5, 0]);
  });

  test('a mended rule that scores lower rejects, however much the others gain', async () => {
    const rulesOf = (at) => [at % 8 === 1 ? 'third' : RULES[at % 2]];
    const holdout = scriptedHoldout(40, (side, _, rule) => isAfter(side) !== (rule === 'third'), {
      rules: RULES,
      rulesOf,
    });
    expect((await gain(holdout)).rulings.map(({ gate }) => [gate.name, gate.passed])).toEqual([
      ['holdout', true],
      ['mended_rules', false],
    ]);
  });

  test.each([
    [Number.POSITIVE_INFINITY, false],
    [1, true],
  ])("generated tasks do not outvote the user's row, which loses %s times", async (losses, passed) => {
    let left = losses;
    const score = (side, at) => (at ? isAfter(side) : !isAfter(side) || left-- <= 0);
    const { rulings } = await gain(scriptedHoldout(40, score, { source: (at) => (at ? 'synthetic' : 'golden') }));
    expect(rulings.at(-1).gate).toMatchObject({
      name: 'own_rows',
      passed,
      detail: expect.stringMatching(/your rows -100.*generated tasks \+100/),
    });
  });

  test('a cap that ends it is no verdict', async () => {
    const { rulings } = await gain({ ...scriptedHoldout(40, isAfter), budget: new Budget(15) });
    expect(rulings).toMatchObject([{ gate: { passed: false }, toSettle: expect.stringContaining('--resume') }]);
  });

  test.each([
    [0, true],
    [1, false],
  ])('a shrunk text that loses %i of 60 tasks of one rule each passes: %s', async (lost, passed) => {
    expect(
      passes(
        await proveNoLoss(
          scriptedHoldout(60, (side, at) => !isAfter(side) || at >= lost),
          5,
        ),
      ),
    ).toBe(passed);
  });
});

describe('the recheck', () => {
  const rules = Array.from({ length: 12 }, (_, at) => `rule ${at}`);
  async function detailOf(score, gain) {
    const holdout = scriptedHoldout(60, score, { rules, rulesOf: (at) => [rules[at % 12]] });
    const before = await holdout.sides.evaluator.evaluate(
      requestsFor(holdout.sides.before, holdout.tasks.slice(0, 24)),
    );
    const { gate } = (await recheck(holdout, { before, after: [] }, gain)).ruling;
    return `${gate.passed} ${gate.detail}`;
  }

  test('passes a rewrite that harms nothing', async () =>
    expect(await detailOf(() => 1, 0.6)).toMatch(/^true none of 12/));

  test.each([0, undefined])('names a rule that now scores %s', async (now) => {
    expect(await detailOf((side, _, rule) => (side === 'after' && rule === 'rule 7' ? now : 1), 5)).toBe(
      'false now broken: rule 7',
    );
  });

  test('with no survey, does not blame the change for a rule that the original breaks half the time', async () => {
    let tries = 0;
    const score = (side, _, rule) => (rule !== 'rule 7' ? 1 : side === 'before' && ++tries % 2);
    const holdout = scriptedHoldout(60, score, { rules, rulesOf: (at) => [rules[at % 12]] });
    const { broken, ruling } = await recheck(holdout, { before: [], after: [] }, 1);
    expect([tries, broken, ruling.gate.passed]).toEqual([12, [], true]);
  });

  test('weighs many small losses against the gain', async () => {
    const slipping = (side) => (side === 'after' ? 0.9 : 1);
    expect([await detailOf(slipping, 0.6), await detailOf(slipping, 2)]).toEqual([
      expect.stringMatching(/^false .*-120/),
      expect.stringMatching(/^true/),
    ]);
  });
});

test.each([
  ['fails twice while the baseline never does', [0, 0, 1, 0], [1, 1, 1], false],
  ['fails only once more', [0, 1, 1, 0], [1, 1, 1], true],
  ['fails where the baseline fails too', [0, 0, 0, 0], [1, 0, 1], true],
])('a must_pass row that %s', async (_name, after, before, passed) => {
  const scores = { after: [...after], before: [...before] };
  const { sides, tasks, budget } = scriptedHoldout(1, (side) => scores[side].shift());
  expect((await checkMustPass(sides, tasks, budget)).gate.passed).toBe(passed);
});

test('a shrunk text keeps all that stands in backticks', async () => {
  const box = await sandbox();
  const text = `Use \`fetch_url\` or \`fetch_urls\`.\n${'Filler. '.repeat(20)}`;
  const gates = new StaticGates(loadTarget(box.write(GLOBAL, text)), {
    maxBytes: 999,
    maxGrowthPercent: 20,
    growthBase: 999,
    minShrinkPercent: 10,
  });
  expect(gates.objection('`fetch_urls`, `fetch_url`')).toBeUndefined();
  expect(gates.objection('Use `fetch_url(s)`.')).toContain('`fetch_url` is gone or changed; `fetch_urls` is gone');
});
