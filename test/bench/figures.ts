import { mean } from '../../src/core/lists.ts';
import { standardError } from '../../src/core/statistics.ts';

/** Prints one figure against its target, if it has one. A miss fails the benchmark. */
export function figure(name, value, unit = '', { atLeast = undefined, atMost = undefined, error = undefined } = {}) {
  const missed = value < atLeast || value > atMost;
  const round = (amount) => Number(amount.toFixed(Math.abs(amount) < 1 ? 2 : 1));
  const target =
    atLeast !== undefined ? `at least ${round(atLeast)}` : atMost !== undefined && `at most ${round(atMost)}`;
  const shown = `${round(value)}${error ? ` ± ${round(error)}` : ''} ${unit}`;
  console.log(
    `${name.padEnd(72)} ${shown.padEnd(22)} ${target ? `${missed ? 'MISS' : 'ok'}, ${target}` : ''}`.trimEnd(),
  );
  if (missed) process.exitCode = 1;
}

/** The mean of one field over runs, with its standard error. */
export function meanFigure(name, runs, field, unit = '', target = {}) {
  const values = runs.map((run) => Number(run[field]) * (unit === '%' ? 100 : 1));
  figure(name, mean(values), unit, { ...target, error: standardError(values) });
  return mean(values);
}

async function millisecondsOf(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianMilliseconds(work, times = 5) {
  const all = [];
  while (all.length < times) all.push(await millisecondsOf(work));
  return all.sort((a, b) => a - b)[Math.floor(times / 2)];
}
