import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../src/core/random.ts';
import { evolve } from '../../src/jobs/evolve/evolve.ts';
import { GLOBAL, jsonl, makeSandbox } from '../support/sandbox.ts';
import { BASELINE, doneRows, EVOLVED, learner } from '../support/scripts.ts';
import { inScratchHome, limitedKey, overSeeds, passingFaults, simulate, simulatedJob } from '../support/simulation.ts';
import { WORLDS } from '../support/worlds.ts';
import { figure, meanFigure } from './figures.ts';

const CONCURRENCY = 4;

export async function run() {
  const runsIn = (world, share, seeds) =>
    overSeeds(seeds, (seed) => simulate({ world, seed, flags: { maxCalls: 300 }, fault: passingFaults(share, seed) }));
  const clean = meanFigure(
    'reference, cap 300, no faults: true gain',
    await runsIn(WORLDS.reference, 0, 200),
    'gain',
    'points',
  );
  meanFigure(
    'reference, cap 300, 30% of calls fail: true gain',
    await runsIn(WORLDS.reference, 0.3, 200),
    'gain',
    'points',
    { atLeast: clean - 5 },
  );
  meanFigure(
    'nothing matters, 30% of calls fail: overwrites',
    await runsIn(WORLDS.nothingMatters, 0.3, 600),
    'overwritten',
    '%',
    { atMost: 5 },
  );

  const paced = await overSeeds(20, (seed) =>
    inScratchHome(async (box) => {
      const { clock, limit } = limitedKey(10);
      const job = simulatedJob(box, { world: WORLDS.sparse, seed, tasks: 0 });
      const { usage } = await evolve({ ...job, agent: limit(job.agent), clock });
      return {
        refused: usage.failed / (usage.failed + usage.calls),
        minutes: clock.now() / 60_000,
        calls: usage.calls,
      };
    }),
  );
  meanFigure('10 requests a minute: calls that are refused', paced, 'refused', '%', { atMost: 10 });
  meanFigure('10 requests a minute: calls that are answered', paced, 'calls');
  meanFigure('10 requests a minute: a run takes', paced, 'minutes', 'minutes');

  const kills = await overSeeds(50, killAndResume);
  const times = (field) => kills.filter((kill) => kill[field]).length;
  figure('kill -9, 50 times: the target held neither the old nor the new bytes', times('wasTorn'), 'times', {
    atMost: 0,
  });
  figure('kill -9: the resumed run did not end with the new bytes', times('wasLost'), 'times', { atMost: 0 });
  figure('kill -9: struck between the start of the backup and the write', times('midApply'), 'times');
  figure(
    `kill -9: most calls repeated, with ${CONCURRENCY} in flight`,
    Math.max(...kills.map(({ repeated }) => repeated)),
    '',
    { atMost: CONCURRENCY },
  );
}

/** Two kills in three come just after a random call; the others within milliseconds of the backup's first byte. */
async function killAndResume(seed) {
  const random = seededRandom('kill', seed);
  const teach = learner();
  const box = await makeSandbox();
  const target = box.write(GLOBAL, BASELINE);
  const running = box.cli([
    'evolve',
    target,
    '--eval-dataset',
    box.write('t.jsonl', jsonl(doneRows())),
    '--apply',
    '--concurrency',
    CONCURRENCY,
  ]);
  const kill = (within) => sleep(random.next() * within).then(() => running.kill('SIGKILL'));
  const atCall = seed % 3 ? 1 + Math.floor(random.next() * 30) : 0;
  box.api.script = (request) => {
    if (box.api.requests.length === atCall) kill(60);
    return teach(request);
  };
  const watcher = watch(box.path('.gemini')).once('change', () => kill(6));
  await running;
  watcher.close();
  const left = box.read(GLOBAL);
  const midApply = left === BASELINE && box.list('.gemini').some((name) => name.includes('.bak'));
  const { calls } = JSON.parse((await box.cli(['evolve', target, '--resume', '--json'])).stdout);
  const outcome = {
    wasTorn: ![BASELINE, EVOLVED].includes(left),
    wasLost: box.read(GLOBAL) !== EVOLVED,
    midApply,
    repeated: box.api.requests.length - calls,
  };
  box.close();
  return outcome;
}
