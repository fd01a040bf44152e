import { mean } from '../../src/core/lists.ts';
import { overSeeds, simulate } from '../support/simulation.ts';
import { WORLDS } from '../support/worlds.ts';
import { meanFigure } from './figures.ts';
import { disguisedDeletions, FURTHER_WORLDS } from './further-worlds.ts';
import './textbook.ts';

const SEEDS = 200;

const runsOf = (world, flags) => overSeeds(SEEDS, (seed) => simulate({ world, seed, flags }));
const callsOf = (runs) => mean(runs.map(({ calls }) => calls));

/** Returns the mean gain. */
function report(name, runs, targets = {}) {
  const gain = meanFigure(`${name}: true gain`, runs, 'gain', 'points', targets.gain);
  meanFigure(`${name}: calls`, runs, 'calls', '', targets.calls);
  meanFigure(`${name}: wall time`, runs, 'latencies', 'latencies', targets.latencies);
  return gain;
}

export async function run() {
  const targets = {
    gepa: { gain: { atLeast: 49 }, calls: { atMost: 160 }, latencies: { atMost: 47 } },
    textbook: {},
    ga: { gain: { atLeast: 25 } },
  };
  for (const [engine, own] of Object.entries(targets))
    report(`reference, ${engine}`, await runsOf(WORLDS.reference, { engine }), own);
  for (const [name, world] of Object.entries({ ...FURTHER_WORLDS, 'disguised deletions': disguisedDeletions })) {
    const ours = await runsOf(world, { engine: 'gepa' });
    // The textbook search gets the default's cap, or more until it has used as many calls.
    let textbook = [];
    for (let maxCalls = 200; callsOf(textbook) < callsOf(ours); maxCalls += 40)
      textbook = await runsOf(world, { engine: 'textbook', maxCalls });
    report(`${name}, gepa`, ours, { gain: { atLeast: report(`${name}, textbook`, textbook) } });
  }
}
