import { applyRun } from '../../src/apply/apply.ts';
import { ServiceStop } from '../../src/core/errors.ts';
import { seededRandom } from '../../src/core/random.ts';
import { evolve } from '../../src/jobs/evolve/evolve.ts';
import { resolveOptions } from '../../src/jobs/options.ts';
import { findRun, listRuns } from '../../src/runs/store.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { GLOBAL, jsonl, makeSandbox } from './sandbox.ts';
import { SimulatedModel } from './simulated-model.ts';
import { goldenRows, trueScore } from './worlds.ts';

/**
 * The simulated model as an agent in this process, for statistics over many runs. Every call takes one latency
 * of a virtual clock. `fault(request, clock)` may fail a call.
 */
export function instantAgent(model, fault = (_request, _clock) => undefined) {
  const clock = { latencies: 0, calls: 0 };
  let inFlight = [];
  const tick = () => {
    const done = inFlight;
    inFlight = [];
    clock.latencies++;
    for (const finish of done) finish();
  };
  return {
    clock,
    notices: [],
    canReplay: async () => true,
    async run(request) {
      clock.calls++;
      await new Promise((finish) => inFlight.push(finish) === 1 && setImmediate(tick));
      const failure = fault(request, clock);
      if (failure) return { fault: { message: 'simulated fault', requests: 1, ...failure } };
      const context = Object.values(request.trial?.files ?? {}).join('\n');
      const answer = model.reply({ context, prompt: request.trial?.prompt ?? request.prompt });
      return {
        transcript: {
          answer,
          stop: 'done',
          models: [request.model],
          requests: 1,
          tokens: Math.round(context.length / 4),
        },
      };
    },
  };
}

export function passingFaults(share, seed, causes = ['rate-limit', 'service', 'service', 'timeout']) {
  const random = seededRandom('faults', seed);
  return () => (random.next() < share ? { cause: random.pick(causes) } : undefined);
}

/** Runs `work` with a scratch home as the process's own. */
export async function inScratchHome(work) {
  const box = await makeSandbox();
  const leave = box.enter();
  try {
    return await work(box);
  } finally {
    leave();
    box.close();
  }
}

/** A job on the world's baseline. `tasks` golden rows are written, unless it is 0, which means synthetic. */
export function simulatedJob(box, { world, seed, tasks = 40, flags = {}, mess = 0, fault = undefined }) {
  const target = loadTarget(box.write(GLOBAL, world.baseline));
  const evalDataset = tasks ? box.write('tasks.jsonl', jsonl(goldenRows(world, tasks, seed))) : undefined;
  const options = resolveOptions(
    { seed, evalDataset, want: world.wishOf && [world.wishOf(seed)], output: box.path('output'), ...flags },
    target,
  );
  return {
    target,
    options,
    agent: instantAgent(new SimulatedModel({ world, seed, mess }), fault),
    clock: { now: () => 0, wait: async () => {} },
  };
}

/** A call that fails every attempt stops the run, and a user would resume it. */
function evolveAndResume(job, resumesLeft = 3) {
  return evolve(job).catch((error) => {
    if (!(error instanceof ServiceStop && resumesLeft)) throw error;
    return evolveAndResume({ ...job, resume: listRuns()[0] }, resumesLeft - 1);
  });
}

/** One whole `evolve --apply`. The gain is that of the file left on disk, in points. */
export function simulate(settings) {
  return inScratchHome(async (box) => {
    const { world } = settings;
    const job = simulatedJob(box, settings);
    const result = await evolveAndResume(job);
    if (result.verdict.outcome === 'accepted') await applyRun(findRun(result.run.folder));
    const left = box.read(GLOBAL);
    const gain = 100 * (trueScore(world, left) - trueScore(world, world.baseline));
    return { result, left, gain, overwritten: left !== world.baseline, ...job.agent.clock };
  });
}

export async function overSeeds(count, run, first = 1) {
  const results = [];
  for (let seed = first; seed < first + count; seed++) results.push(await run(seed));
  return results;
}

/** A key with so many requests a minute, on a clock that jumps to the end of each wait. */
export function limitedKey(perMinute, { callMs = 3000 } = {}) {
  let now = 0;
  const granted = [];
  const waiting = [];
  const advance = () => {
    const next = waiting.sort((a, b) => a.until - b.until).shift();
    now = Math.max(now, next.until);
    next.wake();
  };
  const wait = (ms) =>
    new Promise((wake) => {
      waiting.push({ until: now + ms, wake });
      // Late enough for every call that can go on to reach its next wait.
      setTimeout(advance, 2 * waiting.length);
    });
  return {
    clock: { now: () => now, wait },
    /** Makes an agent's calls take time, and refuses those over the limit. */
    limit: (agent) => ({
      ...agent,
      async run(request) {
        const recent = granted.filter((at) => at > now - 60_000);
        if (recent.length >= perMinute)
          return {
            fault: {
              cause: 'rate-limit',
              message: 'too fast',
              requests: 1,
              retryAfterMs: Math.max(1000, recent[0] + 60_000 - now),
            },
          };
        granted.push(now);
        const result = await agent.run(request);
        await wait(callMs);
        return result;
      },
    }),
  };
}
