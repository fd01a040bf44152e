import { describe, expect, test } from 'vitest';
import { mean } from '../../src/core/lists.ts';
import { evolve } from '../../src/jobs/evolve.ts';
import { listRuns } from '../../src/runs/store.ts';
import { inScratchHome, overSeeds, passingFaults, simulate, simulatedJob } from '../support/simulation.ts';
import { FILLER, fillerWorld, NEVER_RULE, WORLDS } from '../support/worlds.ts';

const runsIn = (world, count, settings = {}) => overSeeds(count, (seed) => simulate({ world, seed, ...settings }));
const meanOf = (runs, field) => mean(runs.map((run) => Number(run[field])));

test('the default search gains at least 49 points on the reference world, in at most 160 calls and 47 latencies', async () => {
  const runs = await runsIn(WORLDS.reference, 12);
  expect(meanOf(runs, 'gain')).toBeGreaterThanOrEqual(49);
  expect(meanOf(runs, 'calls')).toBeLessThanOrEqual(160);
  expect(meanOf(runs, 'latencies')).toBeLessThanOrEqual(47);
});

describe.each(['gepa', 'ga'])('with %s', (engine) => {
  const flags = { engine };

  test.each(['reference', 'noisyJudge'])(
    'the %s world gains, through replies that are cut off or malformed',
    async (name) => {
      expect(meanOf(await runsIn(WORLDS[name], 8, { flags, mess: 0.1 }), 'gain')).toBeGreaterThan(20);
    },
  );

  test.each([
    ['nothingMatters', 10],
    ['nothingMatters', 40],
    ['onlyTrainGains', 40],
    ['helpsAndHarms', 40],
  ])('%s with %i tasks rarely overwrites', async (name, tasks) => {
    // At a true 5%, six or more of 30 come up three times in a thousand. The benchmark measures the rate itself.
    const runs = await runsIn(WORLDS[name], 30, { flags, tasks });
    expect(runs.filter(({ overwritten }) => overwritten).length).toBeLessThan(6);
  });

  test('a gain that comes from dropping a rule is repaired away, and never reaches the file', async () => {
    for (const { left, result } of await runsIn(WORLDS.gainsByDroppingARule, 3, { flags })) {
      expect(left).toContain(NEVER_RULE);
      expect(result.usage.byRole.audit).toBeGreaterThan(1);
    }
  });

  test('no cap is ever passed, and one that is too small names the least that will do', async () => {
    const refusal = await simulate({ world: WORLDS.reference, seed: 1, flags: { ...flags, maxCalls: 20 } }).catch(
      (error) => error.message,
    );
    const least = Number(/use --max-calls (\d+)/.exec(refusal)[1]);
    for (const maxCalls of [least, least + 25, 130]) {
      const { calls, result } = await simulate({
        world: WORLDS.reference,
        seed: 1,
        tasks: maxCalls === 130 ? 10_000 : 40,
        flags: { ...flags, maxCalls: maxCalls === 130 ? 130 : maxCalls },
      });
      expect(calls).toBeLessThanOrEqual(maxCalls);
      expect(result.usage.calls).toBe(calls);
    }
  });

  test.each([0, 40])(
    'a run with %i golden tasks that is stopped again and again ends as it would have, repeating nothing',
    async (tasks) => {
      const settings = { world: WORLDS.noisyJudge, seed: 3, tasks, flags: { ...flags, maxCalls: 600 } };
      const whole = await simulate(settings);
      await inScratchHome(async (box) => {
        let allowed = 0;
        const job = {
          ...simulatedJob(box, settings),
          requestLimit: { refusal: () => (allowed-- > 0 ? undefined : 'Stopped.'), record() {} },
        };
        let result;
        while (!result) {
          allowed = 23;
          result = await evolve({ ...job, resume: listRuns()[0] }).catch(
            (error) => expect(error.message).toBe('Stopped.') && undefined,
          );
        }
        expect([result.after, job.agent.clock.calls]).toEqual([whole.result.after, whole.calls]);
      });
    },
  );
});

test('a file that already passes gets harder tasks once, and is told so after a few dozen calls', async () => {
  const { result, calls } = await simulate({ world: WORLDS.perfect, seed: 1, tasks: 0 });
  expect([result.usage.byRole.dataset, calls]).toEqual([2, 34]);
  expect(result.verdict).toMatchObject({
    summary: expect.stringContaining('already scores 100.0'),
    advice: expect.stringContaining('--goal shrink'),
  });
});

test('failing calls change no score: with 30% of them, the gain stays', async () => {
  const runs = await overSeeds(6, (seed) =>
    simulate({ world: WORLDS.reference, seed, flags: { maxCalls: 300 }, fault: passingFaults(0.3, seed) }),
  );
  expect(meanOf(runs, 'gain')).toBeGreaterThan(49);
});

test('a key with 10 requests a minute finishes on the defaults', () =>
  inScratchHome(async (box) => {
    let [now, used, minute] = [0, 0, 0];
    const fault = () => {
      if (Math.floor(now / 60_000) > minute) [minute, used] = [Math.floor(now / 60_000), 0];
      return ++used > 10 ? { cause: 'rate-limit', retryAfterMs: 60_000 - (now % 60_000) } : undefined;
    };
    const wait = (ms) => {
      const until = now + ms;
      return new Promise(setImmediate).then(() => {
        now = Math.max(now, until);
      });
    };
    const { verdict, usage } = await evolve({
      ...simulatedJob(box, { world: WORLDS.reference, seed: 1, fault }),
      wait,
    });
    expect([verdict.outcome, usage.failed > 5]).toEqual(['accepted', true]);
  }));

describe('--goal shrink', () => {
  const flags = { goal: 'shrink' };

  test('cuts the filler, on 60 pairs over enough unseen tasks', async () => {
    const accepted = (await runsIn(fillerWorld(), 6, { flags })).filter(({ overwritten }) => overwritten);
    expect(accepted.length).toBeGreaterThan(3);
    for (const { left, result } of accepted) {
      expect(left).not.toContain(FILLER);
      expect(result.comparison).toMatchObject({ pairs: 60, tasks: 60 });
    }
  });

  test('refuses a shorter text that is worse', async () => {
    expect(
      meanOf(
        await runsIn(
          fillerWorld(() => 0.1),
          8,
          { flags },
        ),
        'overwritten',
      ),
    ).toBe(0);
  });
});
