import type { Budget } from '../calls/budget.ts';
import { groupBy, mean } from '../core/lists.ts';
import { type Estimate, estimateMean, standardError } from '../core/statistics.ts';
import type { Task } from '../core/task.ts';
import type { Evaluate, GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';

/** One task, answered under each of two texts. */
export interface Pair {
  before: GradedTrial;
  after: GradedTrial;
}

export interface Comparison {
  tasks: number;
  pairs: number;
  before: number;
  after: number;
  gain: Estimate;
  /** The standard deviation of a task's gain. */
  spread: number;
}

export interface Sides {
  evaluate: Evaluate;
  budget: Budget;
  before: string | null;
  after: string;
}

/** Runs both sides, interleaved. Only whole pairs come back; a failure that follows one text alone is that text's. */
export async function runPairs(
  { evaluate, budget, before, after }: Sides,
  tasks: Task[],
  role?: 'holdout',
): Promise<Pair[]> {
  // The side that goes first alternates, so that a drift of the service favours neither.
  const attempts = tasks.flatMap((task, at) =>
    (at % 2 ? [after, before] : [before, after]).map((text) => ({ text, task })),
  );
  const trials = await evaluate(attempts, budget, role);
  return tasks.flatMap((_, at) => {
    const [one, other] = [trials[2 * at + (at % 2)], trials[2 * at + 1 - (at % 2)]];
    return one && other && measured([one, other]).length ? [{ before: one, after: other }] : [];
  });
}

/** A paired t-interval whose unit is the task, its repeats averaged. Undefined with fewer than two tasks. */
export function compare(pairs: Pair[], level: number): Comparison | undefined {
  const byTask = [...groupBy(pairs, ({ before }) => before.task.key).values()];
  if (byTask.length < 2) return undefined;
  const sideOf = (side: keyof Pair) => byTask.map((repeats) => mean(repeats.map((pair) => pair[side].score)));
  const [before, after] = [sideOf('before'), sideOf('after')];
  const gains = after.map((score, at) => score - (before[at] ?? 0));
  // As if one pair had differed by one check in three, so that ties never make an interval of no width.
  const floor = (1 / 3) ** 2 / pairs.length;
  return {
    tasks: byTask.length,
    pairs: pairs.length,
    before: mean(before),
    after: mean(after),
    gain: estimateMean(gains, level, floor),
    spread: standardError(gains, floor) * Math.sqrt(gains.length),
  };
}

/** About how many tasks would show a difference of `distance` four times in five. */
export function tasksToShow(distance: number, { spread, tasks }: Comparison): number {
  return Math.max(tasks + 1, Math.ceil(((2.7 * spread) / distance) ** 2));
}
