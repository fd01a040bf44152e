import { overSeeds, simulate } from '../support/simulation.ts';
import { WORLDS } from '../support/worlds.ts';
import { meanFigure } from './figures.ts';
import { disguisedDeletions, FURTHER_WORLDS } from './further-worlds.ts';
import './textbook.ts';

const SEEDS = 200;

async function measure(name, world, engine, targets = {}) {
  const runs = await overSeeds(SEEDS, (seed) => simulate({ world, seed, flags: { engine } }));
  const gain = meanFigure(`${name}, ${engine}: true gain`, runs, 'gain', 'points', targets.gain);
  meanFigure(`${name}, ${engine}: calls`, runs, 'calls', '', targets.calls);
  meanFigure(`${name}, ${engine}: wall time`, runs, 'latencies', 'latencies', targets.latencies);
  return gain;
}

export async function run() {
  await measure('reference', WORLDS.reference, 'gepa', {
    gain: { atLeast: 49 },
    calls: { atMost: 160 },
    latencies: { atMost: 47 },
  });
  await measure('reference', WORLDS.reference, 'textbook');
  await measure('reference', WORLDS.reference, 'ga', { gain: { atLeast: 25 } });
  for (const [name, world] of Object.entries({ ...FURTHER_WORLDS, 'disguised deletions': disguisedDeletions })) {
    const atLeast = await measure(name, world, 'textbook');
    await measure(name, world, 'gepa', { gain: { atLeast } });
  }
}
