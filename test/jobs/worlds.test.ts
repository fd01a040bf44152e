import { describe, expect, test } from 'vitest';
import { mean } from '../../src/core/lists.ts';
import { evolve } from '../../src/jobs/evolve/evolve.ts';
import { jobFrom } from '../../src/jobs/resume.ts';
import { listRuns } from '../../src/runs/store.ts';
import { ticketOf } from '../support/behaviours.ts';
import { inScratchHome, limitedKey, overSeeds, passingFaults, simulate, simulatedJob } from '../support/simulation.ts';
import { FILLER, fillerWorld, NEVER_RULE, sparseWorld, WORLDS } from '../support/worlds.ts';

const runsIn = (world, count, settings = {}) => overSeeds(count, (seed) => simulate({ world, seed, ...settings }));
const meanOf = (runs, field) => mean(runs.map((run) => Number(run[field])));

test('on the reference world most runs of the default search gain at least 50 points, in at most 125 calls', async () => {
  const runs = await runsIn(WORLDS.reference, 16);
  // One run in forty is rejected, which would decide the mean of so few.
  expect(runs.filter(({ gain }) => gain >= 50).length).toBeGreaterThanOrEqual(10);
  expect(meanOf(runs, 'calls')).toBeLessThanOrEqual(125);
});

test.each([0, 48])(
  'on the sparse world, with %i golden rows, it gains at least 11 points in at most 140 calls',
  async (tasks) => {
    const runs = await runsIn(WORLDS.sparse, 20, { tasks });
    expect(meanOf(runs, 'gain')).toBeGreaterThanOrEqual(11);
    expect(meanOf(runs, 'calls')).toBeLessThanOrEqual(140);
  },
);

test('a rewrite that mends three rules and breaks another is rarely applied', async () => {
  const runs = await runsIn(sparseWorld({ harm: (at) => at === 4 && 0.2 }), 20, { tasks: 0 });
  expect(runs.filter(({ overwritten }) => overwritten).length).toBeLessThan(6);
});

test('of 60 rules it surveys what fits, and names the cap that would test all', async () => {
  const world = sparseWorld({ rules: 60, broken: 0, coinTosses: 0, chance: () => 1 });
  const statuses = ({ result }) => new Set(result.rules.map(({ status }) => status));
  const first = await simulate({ world, seed: 1, tasks: 0 });
  const maxCalls = Number(/--max-calls (\d+) would test/.exec(first.result.verdict.advice)[1]);
  expect([...statuses(first)]).toEqual(['kept', 'not tested']);
  expect([...statuses(await simulate({ world, seed: 1, tasks: 0, flags: { maxCalls } }))]).toEqual(['kept']);
});

test('a run that ran out of calls is inconclusive, and goes on under a higher cap', () =>
  inScratchHome(async (box) => {
    const timesOut = passingFaults(0.25, 1, ['timeout']);
    const job = simulatedJob(box, {
      world: WORLDS.sparse,
      seed: 1,
      tasks: 0,
      flags: { maxCalls: 110 },
      // Trials alone: a helper call that times out on every try would stop the run instead.
      fault: ({ trial }) => trial && timesOut(),
    });
    expect((await evolve(job)).verdict).toMatchObject({
      outcome: 'inconclusive',
      advice: expect.stringContaining('--resume'),
    });
    const again = jobFrom('evolve', job.target, { resume: true, maxCalls: 300 }, ['resume', 'maxCalls']);
    const { verdict, usage } = await evolve({ ...job, ...again });
    expect([verdict.outcome, usage.calls]).toEqual(['accepted', job.agent.clock.calls]);
  }));

test.each([
  [110, 0.1],
  [undefined, 0.4],
])('under a cap of %s, a share of %s refused requests changes nothing', async (maxCalls, share) => {
  const settings = { world: WORLDS.reference, seed: 2, flags: { maxCalls } };
  const [clean, faulty] = [
    await simulate(settings),
    await simulate({ ...settings, fault: passingFaults(share, 2, ['service']) }),
  ];
  expect([faulty.result.verdict.outcome, faulty.result.usage.calls <= (maxCalls ?? 200)]).toEqual([
    clean.result.verdict.outcome,
    true,
  ]);
});

test('a rewrite that hangs on a third of the tasks scores zero on them', async () => {
  const hangs = ({ trial }) =>
    trial && Object.values(trial.files).join().includes('- Always') && ticketOf(trial.prompt) % 3 === 0;
  const runs = await runsIn(sparseWorld({ broken: 1 }), 8, {
    tasks: 0,
    flags: { maxCalls: 600 },
    fault: (request) => hangs(request) && { cause: 'timeout' },
  });
  expect(runs.filter(({ overwritten }) => overwritten)).toEqual([]);
});

describe.each(['gepa', 'ga'])('with %s', (engine) => {
  const flags = { engine };

  test('the reference world gains, through replies that are cut off or malformed', async () => {
    expect(meanOf(await runsIn(WORLDS.reference, 8, { flags, mess: 0.1 }), 'gain')).toBeGreaterThan(20);
  });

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

test('failing calls change no score: with 30% of them, the gain stays', async () => {
  const runs = await overSeeds(6, (seed) =>
    simulate({ world: WORLDS.reference, seed, flags: { maxCalls: 300 }, fault: passingFaults(0.3, seed) }),
  );
  expect(meanOf(runs, 'gain')).toBeGreaterThan(49);
});

test('on a key with 10 requests a minute, under a tenth of the calls are refused, with one note', () =>
  inScratchHome(async (box) => {
    const { clock, limit } = limitedKey(10);
    const job = simulatedJob(box, { world: WORLDS.reference, seed: 1 });
    const notes = [];
    const emit = ({ type, text }) => type === 'notice' && notes.push(text);
    const { verdict, usage } = await evolve({ ...job, agent: limit(job.agent), clock, emit });
    expect(verdict.outcome).toBe('accepted');
    expect(usage.failed).toSatisfy((refused) => refused > 0 && refused <= (usage.calls + refused) / 10);
    expect(notes.filter((text) => text.includes('rate'))).toHaveLength(1);
    // It does not buy that with a crawl.
    expect(clock.now() / 60_000).toBeLessThan(usage.calls / 6);
  }));

describe('--goal shrink', () => {
  const flags = { goal: 'shrink' };

  test('cuts the filler, on 60 pairs over enough unseen tasks', async () => {
    const accepted = (await runsIn(fillerWorld(), 6, { flags })).filter(({ overwritten }) => overwritten);
    expect(accepted.length).toBeGreaterThan(3);
    for (const { left, result } of accepted) {
      expect(left.split(FILLER).length - 1).toBeLessThan(2);
      expect(result).toMatchObject({
        comparison: { pairs: 60, tasks: expect.toSatisfy((tasks) => tasks > 50) },
        withoutFile: { total: 12 },
      });
      expect(result.withoutFile.passed).toBeLessThan(4);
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
