import { describe, expect, test } from 'vitest';
import { audit } from '../../src/gates/audit.ts';
import { proveGain, proveNoLoss } from '../../src/gates/holdout.ts';
import { checkMustPass } from '../../src/gates/must-pass.ts';
import { StaticGates } from '../../src/gates/static.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { acceptanceRate, scriptedTrials } from '../support/gate-trials.ts';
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
  const gain = (trials) => proveGain(trials, 2, 1);

  test.each([36, 10, 3])(
    'accepts a rewrite that changes nothing in at most 5%% of runs, with %i tasks',
    async (tasks) => {
      expect(await acceptanceRate(gain, { tasks, runs: 1500, chance: () => 0.5 })).toBeLessThanOrEqual(0.05);
    },
  );

  test('accepts a gain of 20 points in at least 80% of runs', async () => {
    expect(
      await acceptanceRate(gain, { tasks: 36, runs: 600, chance: (side) => (side === 'after' ? 0.8 : 0.6) }),
    ).toBeGreaterThanOrEqual(0.8);
  });

  test('stops at the first look when the gain is plain, or not positive', async () => {
    for (const [after, passed] of [
      [1, true],
      [0, false],
    ]) {
      const result = await gain(scriptedTrials(20, (side) => (side === 'after' ? after : 0)));
      expect([result.gate.passed, result.pairs.length, result.toSettle]).toEqual([passed, 12, undefined]);
      expect(result.comparison.gain.high).toBeGreaterThan(result.comparison.gain.low);
    }
  });

  test('rejects a significant gain under the minimum', async () => {
    const { gate } = await proveGain(
      scriptedTrials(20, (side) => (side === 'after' ? 0.9 : 0.6)),
      60,
      1,
    );
    expect(gate).toMatchObject({ passed: false, detail: expect.stringContaining('under the minimum of 60%') });
  });

  test('says what would settle a shrink that it cannot prove', async () => {
    const result = await proveNoLoss(
      scriptedTrials(60, (side, at) => Number(side === 'before' || at > 1)),
      5,
      1,
    );
    expect(result.toSettle).toMatch(/--max-loss 8 would allow that, and about [\d,]+ calls/);
  });
});

test.each([
  ['fails twice while the baseline never does', [0, 0, 1, 0], [1, 1, 1], false],
  ['fails only once more', [0, 1, 1, 0], [1, 1, 1], true],
  ['fails where the baseline fails too', [0, 0, 0, 0], [1, 0, 1], true],
])('a must_pass row that %s', async (_name, after, before, passed) => {
  const scores = { after: [...after], before: [...before] };
  const trials = scriptedTrials(1, (side) => scores[side].shift());
  expect((await checkMustPass(trials, trials.tasks)).gate.passed).toBe(passed);
});
