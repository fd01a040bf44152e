import { overSeeds, simulate } from '../support/simulation.ts';
import { sparseWorld, WORLDS } from '../support/worlds.ts';
import { ABLATIONS, BASELINE_ENGINE } from './engines.ts';
import { meanFigure } from './figures.ts';
import { disguisedDeletions, FURTHER_WORLDS } from './further-worlds.ts';

const SEEDS = 200;

/** `tasks` is the number of golden rows; with 0 they are generated. */
async function report(name, world, { tasks = 40, engine = 'gepa', seeds = SEEDS, ...targets } = {}) {
  const runs = await overSeeds(seeds, (seed) => simulate({ world, seed, tasks, flags: { engine } }));
  meanFigure(`${name}, ${engine}: true gain`, runs, 'gain', 'points', targets.gain);
  meanFigure(`${name}, ${engine}: calls`, runs, 'calls', '', targets.calls);
  if (targets.latencies) meanFigure(`${name}, ${engine}: wall time`, runs, 'latencies', 'latencies', targets.latencies);
  return runs;
}

export async function run() {
  await sparse();
  await report('reference', WORLDS.reference, {
    gain: { atLeast: 52 },
    calls: { atMost: 125 },
    latencies: { atMost: 47 },
  });
  await report('reference', WORLDS.reference, { engine: BASELINE_ENGINE, latencies: {} });
  await report('reference', WORLDS.reference, { engine: 'ga', gain: { atLeast: 25 }, latencies: {} });
  for (const engine of Object.keys(ABLATIONS)) {
    await report('sparse', WORLDS.sparse, { tasks: 0, engine });
    await report('reference', WORLDS.reference, { engine });
  }
  const further = [
    ['60 rules', sparseWorld({ rules: 60, broken: 6 }), 0],
    ['sparse, three rules a task', sparseWorld({ behavioursPerTask: 3 }), 48],
    ...Object.entries({ ...FURTHER_WORLDS, 'disguised deletions': disguisedDeletions }),
  ];
  for (const [name, world, tasks] of further)
    for (const engine of ['gepa', BASELINE_ENGINE]) await report(name, world, { tasks, engine });
}

async function sparse() {
  const world = WORLDS.sparse;
  const runs = await report('sparse', world, {
    tasks: 0,
    gain: { atLeast: 11 },
    calls: { atMost: 140 },
    latencies: {},
  });
  await report('sparse', world, { tasks: 0, engine: BASELINE_ENGINE, latencies: {} });
  await report('sparse, 48 rows with checks', world, { tasks: 48, gain: { atLeast: 10 } });
  await report('sparse, 48 judged rows', { ...world, judged: true }, { tasks: 48, gain: { atLeast: 10 } });

  const weak = world.weak.map(({ rule }) => rule);
  const rows = runs.flatMap(({ result }) => result.rules);
  const calledBroken = (isWeak) =>
    rows
      .filter(({ rule }) => weak.includes(rule) === isWeak)
      .map(({ status }) => ({ called: ['broken', 'mended'].includes(status) }));
  meanFigure('sparse: the table names a broken rule', calledBroken(true), 'called', '%', { atLeast: 85 });
  meanFigure('sparse: the table calls a kept rule broken', calledBroken(false), 'called', '%', { atMost: 3 });

  const one = await report('sparse, one broken rule', sparseWorld({ broken: 1 }), { tasks: 0 });
  const mended = one.map(({ gain }) => ({ mended: gain > 0 }));
  meanFigure('sparse, one broken rule: it is mended', mended, 'mended', '%', { atLeast: 70 });
  await report('sparse, no broken rule', sparseWorld({ broken: 0 }), { tasks: 0, calls: { atMost: 45 } });
}
