import { MeasureError } from '../core/errors.ts';
import { cycle } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { count, grouped, points, signed } from '../core/text.ts';
import type { Gate } from './gate.ts';
import { type Comparison, compare, type Pair, runPairs, type Sides, tasksToShow } from './pairs.ts';

/** Together these accept a rewrite that changes nothing in at most 5% of runs. */
export const LOOKS = [
  { pairs: 12, level: 0.01 },
  { pairs: 24, level: 0.015 },
  { pairs: 36, level: 0.03 },
];
export const MIN_HOLDOUT_TASKS = 2;

/**
 * A loss can hide in a few tasks, so a shrunk text gets one long look at many.
 * Scores near the top are skewed, and it takes a level of 0.035 to err in at most 5% of runs there.
 */
export const SHRINK_LOOK = { pairs: 60, level: 0.035, minTasks: 32 };

export interface Trials extends Sides {
  tasks: Task[];
  /** Whether the calls that are left pay for one trial of each of these. */
  canAfford(tasks: Task[]): boolean;
}

export interface HoldoutResult {
  gate: Gate;
  /** For a failed gate: more evidence could still pass it, and this would settle it. */
  toSettle?: string;
  comparison?: Comparison;
  pairs: Pair[];
}

/** Passes a gain that reaches the minimum and is significant. `share` is this try's part of the 5%. */
export async function proveGain(trials: Trials, minPercent: number, share: number): Promise<HoldoutResult> {
  const pairs: Pair[] = [];
  let comparison: Comparison | undefined;
  let done = 0;
  for (const look of LOOKS) {
    const more = await runIfAffordable(trials, cycle(trials.tasks, look.pairs).slice(done));
    if (!more) {
      return holdoutResult(
        false,
        comparison,
        pairs,
        `The cap on calls ended the test after ${count(done, 'pair')}. A higher --max-calls would finish it.`,
      );
    }
    done = look.pairs;
    pairs.push(...more);
    comparison = compare(pairs, look.level * share);
    if (!comparison) continue;
    if (comparison.gain.mean <= 1e-9) return holdoutResult(false, comparison, pairs);
    if (comparison.gain.low > 0 && reachesMinimum(comparison, minPercent))
      return holdoutResult(true, comparison, pairs);
  }
  if (!comparison) throw nothingToCompare();
  if (!reachesMinimum(comparison, minPercent))
    return holdoutResult(false, comparison, pairs, undefined, `, under the minimum of ${minPercent}%`);
  const needed = grouped(tasksToShow(comparison.gain.mean, comparison));
  return holdoutResult(false, comparison, pairs, `About ${needed} unseen tasks would settle a gain of this size.`);
}

/** Passes a text that lost at most `maxLoss` points, with 95% confidence. */
export async function proveNoLoss(trials: Trials, maxLoss: number, share: number): Promise<HoldoutResult> {
  const { minTasks, level } = SHRINK_LOOK;
  const tooFew = `It takes ${minTasks} distinct unseen tasks to rule out a loss. Add tasks, or run again to generate others.`;
  if (trials.tasks.length < minTasks) return holdoutResult(false, undefined, [], tooFew);
  const pairs = await runIfAffordable(trials, cycle(trials.tasks, SHRINK_LOOK.pairs));
  if (!pairs)
    return holdoutResult(
      false,
      undefined,
      [],
      `The test takes ${2 * SHRINK_LOOK.pairs} calls more than the search. Raise --max-calls.`,
    );
  const comparison = compare(pairs, level * share);
  if (!comparison) throw nothingToCompare();
  if (comparison.tasks < minTasks) return holdoutResult(false, comparison, pairs, tooFew);
  const { low, mean } = comparison.gain;
  const margin = maxLoss / 100;
  const allowed = `; at most ${maxLoss} may be lost`;
  if (low >= -margin || mean <= -margin) return holdoutResult(low >= -margin, comparison, pairs, undefined, allowed);
  const calls = grouped(2 * tasksToShow(mean + margin, comparison));
  const toSettle = `The loss may be up to ${points(-low)} points: --max-loss ${Math.ceil(-low * 100)} would allow that, and about ${calls} calls would settle it.`;
  return holdoutResult(false, comparison, pairs, toSettle, allowed);
}

export function reachesMinimum({ gain, before }: Comparison, minPercent: number): boolean {
  return gain.mean > 0 && gain.mean >= (before * minPercent) / 100 - 1e-9;
}

export function describeGain({ gain }: Comparison, unit = ' points'): string {
  const [centre, low, high] = [gain.mean, Math.max(-1, gain.low), Math.min(1, gain.high)].map((score) =>
    signed(score * 100),
  );
  return `${centre}${unit} (${gain.confidence}% interval ${low} to ${high})`;
}

async function runIfAffordable(trials: Trials, tasks: Task[]): Promise<Pair[] | undefined> {
  if (!trials.canAfford([...tasks, ...tasks])) return undefined;
  const budget = trials.budget.reserving(0);
  const pairs = await runPairs({ ...trials, budget }, tasks, 'holdout');
  return budget.ranOut ? undefined : pairs;
}

function holdoutResult(
  passed: boolean,
  comparison: Comparison | undefined,
  pairs: Pair[],
  toSettle?: string,
  remark = '',
): HoldoutResult {
  const figure = comparison
    ? `${describeGain(comparison)} on ${count(comparison.tasks, 'task')}, ${count(comparison.pairs, 'pair')}`
    : 'not measured';
  return { gate: { name: 'holdout', passed, detail: figure + remark }, toSettle, comparison, pairs };
}

export function nothingToCompare(): MeasureError {
  return new MeasureError('Too few answers could be scored and compared. The notes above say why.');
}
