import type { Budget } from '../calls/budget.ts';
import { groupBy, mean, sum } from '../core/lists.ts';
import type { Estimate } from '../core/statistics.ts';
import { estimateMean } from '../core/statistics.ts';
import type { Task } from '../core/task.ts';
import { count, signed } from '../core/text.ts';
import type { Version } from '../core/trial.ts';
import type { Evaluator, GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import { gradeFor } from '../grading/tally.ts';

/** One task, answered under each of two texts. */
export interface Pair {
  before: GradedTrial;
  after: GradedTrial;
}

export interface Sides {
  evaluator: Evaluator;
  before: Version;
  after: Version;
}

/** What a pair counts for on each side; undefined if it says nothing. */
export type PairScore = (pair: Pair) => { before: number; after: number } | undefined;

export interface Comparison {
  tasks: number;
  pairs: number;
  before: number;
  after: number;
  gain: Estimate;
}

/** A verdict from less than this share of the trials would mislead. */
export const LEAST_MEASURED = 0.75;

/**
 * Runs both sides, interleaved. Only whole pairs come back, and a failure that follows one text alone is that text's.
 * Undefined if the budget does not pay for all: a part could favour one side.
 */
export async function runPairs(
  sides: Sides,
  tasks: Task[],
  budget: Budget,
  role?: 'holdout',
): Promise<Pair[] | undefined> {
  const { evaluator, before, after } = sides;
  if (!budget.allows(evaluator.cost([...tasks, ...tasks]))) return undefined;
  // The side that goes first alternates, so that a drift of the service favours neither.
  const requests = tasks.flatMap((task, at) =>
    (at % 2 ? [after, before] : [before, after]).map((version) => ({ ...version, task })),
  );
  const own = budget.reserving(0);
  const trials = await evaluator.evaluate(requests, own, role);
  if (own.ranOut) return undefined;
  return tasks.flatMap((_, at) => {
    const [one, other] = [trials[2 * at + (at % 2)], trials[2 * at + 1 - (at % 2)]];
    return one && other && measured([one, other]).length ? [{ before: one, after: other }] : [];
  });
}

export function sideOf(pairs: Pair[], side: keyof Pair): GradedTrial[] {
  return pairs.map((pair) => pair[side]);
}

/** The row's own score, as `eval` reports it. */
export const byRow: PairScore = ({ before, after }) =>
  before.grade || after.grade ? { before: before.grade?.score ?? 0, after: after.grade?.score ?? 0 } : undefined;

/**
 * The mean over those of `rules` that the task tests. A rewrite is given no benefit of the doubt: a rule that applied
 * only to the original counts as broken by it, and one that applied only to the rewrite can count only against it.
 */
export function byRules(rules: string[]): PairScore {
  return ({ before, after }) => {
    const scores = before.task.rules
      .filter((rule) => rules.includes(rule))
      .flatMap((rule) => {
        const [earlier, later] = [before.byRule.get(rule), gradeFor(rule, after, [before])];
        return later && (earlier || !later.passed) ? { before: earlier?.score ?? 1, after: later.score } : [];
      });
    if (!scores.length) return undefined;
    return { before: mean(scores.map((one) => one.before)), after: mean(scores.map((one) => one.after)) };
  };
}

/** A paired t-interval whose unit is the task, its repeats averaged. Undefined with fewer than two tasks. */
export function compare(pairs: Pair[], scoreOf: PairScore, level: number, leastVariance = 0): Comparison | undefined {
  const scored = pairs.flatMap((pair) => {
    const scores = scoreOf(pair);
    return scores ? { key: pair.before.task.key, ...scores } : [];
  });
  const byTask = [...groupBy(scored, ({ key }) => key).values()];
  if (byTask.length < 2) return undefined;
  const [before = [], after = []] = (['before', 'after'] as const).map((side) =>
    byTask.map((repeats) => mean(repeats.map((one) => one[side]))),
  );
  const gains = after.map((score, at) => score - (before[at] ?? 0));
  // As if one pair had differed by one check in three, so that ties never make an interval of no width.
  const floor = Math.max(leastVariance, (1 / 3) ** 2 / scored.length);
  return {
    tasks: byTask.length,
    pairs: scored.length,
    before: mean(before),
    after: mean(after),
    gain: estimateMean(gains, level, floor),
  };
}

/** The gains of the pairs, added up. */
export function totalGain(pairs: Pair[], scoreOf: PairScore): number {
  const total = sum(pairs.map(scoreOf).map((scores) => (scores ? scores.after - scores.before : 0)));
  return Math.round(total * 1e6) / 1e6;
}

export function describeGain({ gain }: Comparison, unit = ' points'): string {
  const [centre, low, high] = [gain.mean, Math.max(-1, gain.low), Math.min(1, gain.high)].map((score) =>
    signed(score * 100),
  );
  return `${centre}${unit} (${gain.confidence}% interval ${low} to ${high})`;
}

export function describeComparison(comparison: Comparison | undefined): string {
  if (!comparison) return 'not measured';
  return `${describeGain(comparison)} on ${count(comparison.tasks, 'task')}, ${count(comparison.pairs, 'pair')}`;
}
