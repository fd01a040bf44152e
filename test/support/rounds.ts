import { evolve } from '../../src/jobs/evolve/evolve.ts';
import { resolveOptions } from '../../src/jobs/options.ts';
import { runRound } from '../../src/triggers/round.ts';
import { jsonl } from './sandbox.ts';
import { SimulatedModel } from './simulated-model.ts';
import { instantAgent } from './simulation.ts';
import { goldenRows } from './worlds.ts';

const HOUR_MS = 3_600_000;

/** Unattended rounds in this process, on a clock that only `after` moves. Call `restore` at the end. */
export function simulatedTriggers(box, { world, seed = 1, paths, flags = {}, dailyRequests = 400 }) {
  const realNow = Date.now;
  let now = realNow();
  Date.now = () => now;
  const evalDataset = box.write('tasks.jsonl', jsonl(goldenRows(world, 40, seed)));
  const callTimes = [];
  const agent = instantAgent(new SimulatedModel({ world, seed }), () => void callTimes.push(now));
  const log = [];
  let runs = 0;
  const optionsFor = (target) =>
    resolveOptions({ evalDataset, seed: runs++, output: box.path('output'), apply: true, ...flags }, target);
  return {
    log,
    callTimes,
    optionsFor,
    agent,
    after(hours, more = {}) {
      now += hours * HOUR_MS;
      const work = (job) => evolve({ ...job, agent });
      return runRound({
        paths,
        dailyRequests,
        cooldownSeconds: 6 * 3600,
        becauseItChanged: false,
        optionsFor,
        work,
        log: (line) => log.push(line),
        ...more,
      });
    },
    busiestDay: () =>
      Math.max(
        0,
        ...[...new Set(callTimes)].map(
          (end) => callTimes.filter((time) => time <= end && time > end - 24 * HOUR_MS).length,
        ),
      ),
    restore() {
      Date.now = realNow;
    },
  };
}
