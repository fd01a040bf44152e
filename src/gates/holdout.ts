import type { Budget } from '../calls/budget.ts';
import { mean } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { isGenerated } from '../core/task.ts';
import { count, oneLine, points, signed } from '../core/text.ts';
import type { Ruling } from './gate.ts';
import { MORE_CALLS, outOfCalls } from './gate.ts';
import type { Comparison, Pair, Sides } from './pairs.ts';
import { byRow, byRules, compare, describeComparison, LEAST_MEASURED, runPairs, totalGain } from './pairs.ts';

/** Together these accept a rewrite that changes nothing in at most 5% of runs. */
export const LOOKS = [
  { pairs: 8, level: 0.011 },
  { pairs: 12, level: 0.01 },
  { pairs: 18, level: 0.01 },
  { pairs: 28, level: 0.01 },
  { pairs: 40, level: 0.022 },
];
/** From this many pairs on, a gain that is not positive ends the test. */
const GIVE_UP_FROM = 12;
/**
 * The gains must add up to this many whole tasks. Small gains on most tasks can hide a large loss on a few, but where
 * the two cancel out, three tasks' worth of gains come up before the first loss in at most 5% of runs.
 */
const LEAST_TOTAL_GAIN = 3;
const LEAST_PAIRS_OF_A_RULE = 2;
/** A mended rule that is behind gets further looks, so that one unlucky pair rejects nothing. */
const FOR_A_RULE_BEHIND = { looks: 3, pairs: 5 };

/**
 * A loss can hide in a few tasks, so a shrunk text gets one long look at many. Scores near 100 are skewed, which makes
 * the test err more often than its level says: this level keeps that to about 5%, or less.
 */
export const SHRINK_LOOK = { pairs: 60, level: 0.03, minTasks: 32 };
/** Scales the least variance so that 60 ties pass. A loss of 5 points would leave 60 ties in 4.6% of runs. */
const TIES_PASS = 0.8;

/** Gives `count` more holdout tasks of these rules; repeats only when there are no others. */
export type UnseenTasks = (count: number, rules: string[]) => Promise<Task[]>;

export interface Holdout {
  sides: Sides;
  rules: string[];
  unseen: UnseenTasks;
  /** This try's part of the 5%. */
  share: number;
  budget: Budget;
}

export interface HoldoutResult {
  rulings: Ruling[];
  comparison?: Comparison;
  pairs: Pair[];
}

const TOO_FEW = 'Too few of the answers could be scored. The notes above say why; another run writes other tasks.';

/** One test, on unseen tasks of the mended rules: the gain must be significant, and no mended rule may score lower. */
export async function proveGain(holdout: Holdout, minPercent: number): Promise<HoldoutResult> {
  const test = await testGain(holdout, minPercent);
  if (!test.rulings.every(({ gate }) => gate.passed)) return test;
  const each = await checkEachRule(holdout, test.pairs);
  const own = each.ruling.gate.passed ? await checkOwnRows(holdout, test.pairs) : [];
  return { ...test, pairs: [...test.pairs, ...each.pairs], rulings: [...test.rulings, each.ruling, ...own] };
}

async function testGain({ sides, rules, unseen, share, budget }: Holdout, minPercent: number): Promise<HoldoutResult> {
  const scoreOf = byRules(rules);
  const pairs: Pair[] = [];
  let comparison: Comparison | undefined;
  const end = (passed: boolean, toSettle?: string, remark = '') => ({
    rulings: [{ gate: { name: 'holdout', passed, detail: describeComparison(comparison) + remark }, toSettle }],
    comparison,
    pairs,
  });
  for (const [at, look] of LOOKS.entries()) {
    const more = await runPairs(
      sides,
      await unseen(look.pairs - (LOOKS[at - 1]?.pairs ?? 0), rules),
      budget,
      'holdout',
    );
    if (!more) return end(false, MORE_CALLS);
    pairs.push(...more);
    comparison = compare(pairs, scoreOf, look.level * share);
    if (!comparison || pairs.length < look.pairs * LEAST_MEASURED) continue;
    if (comparison.gain.mean <= 1e-9 && look.pairs >= GIVE_UP_FROM) return end(false);
    const coversAll = rules.every((rule) => pairs.filter(byRules([rule])).length >= LEAST_PAIRS_OF_A_RULE);
    const isProven = comparison.gain.low > 0 && totalGain(pairs, scoreOf) >= LEAST_TOTAL_GAIN;
    if (isProven && reachesMinimum(comparison, minPercent) && (coversAll || at === LOOKS.length - 1)) return end(true);
  }
  if (!comparison || pairs.length < (LOOKS.at(-1)?.pairs ?? 0) * LEAST_MEASURED) return end(false, TOO_FEW);
  if (!reachesMinimum(comparison, minPercent)) return end(false, undefined, `, under the minimum of ${minPercent}%`);
  const cure =
    comparison.tasks < comparison.pairs / 2 ? 'Add tasks for these rules.' : 'A higher cap would not change that.';
  return end(
    false,
    `${count(comparison.tasks, 'task')} cannot prove a gain of this size. ${cure} If you like the change, copy it from evolved.md.`,
  );
}

async function checkEachRule(
  { sides, rules, unseen, budget }: Holdout,
  earlier: Pair[],
): Promise<{ ruling: Ruling; pairs: Pair[] }> {
  const name = 'mended_rules';
  const pairs: Pair[] = [];
  const isBehind = (rule: string) => totalGain([...earlier, ...pairs], byRules([rule])) < 0;
  let lower = rules.filter(isBehind);
  for (let look = 0; lower.length && look < FOR_A_RULE_BEHIND.looks; look++) {
    const more = await runPairs(sides, await unseen(FOR_A_RULE_BEHIND.pairs * lower.length, lower), budget, 'holdout');
    if (!more) return { ruling: outOfCalls(name), pairs };
    pairs.push(...more);
    lower = lower.filter(isBehind);
  }
  const detail = lower.length ? `scored lower: ${oneLine(lower.join(' '), 400)}` : 'no mended rule scored lower';
  return { ruling: { gate: { name, passed: !lower.length, detail } }, pairs };
}

/** Generated tasks must not outvote the user's own. No ruling unless the test had both. */
async function checkOwnRows({ sides, budget }: Holdout, pairs: Pair[]): Promise<Ruling[]> {
  const name = 'own_rows';
  const own = pairs.filter(({ before }) => !isGenerated(before.task));
  if (!own.length || own.length === pairs.length) return [];
  const lost = totalGain(own, byRow) < 0;
  const rerun = await runPairs(sides, lost ? own.map(({ before }) => before.task) : [], budget, 'holdout');
  if (!rerun) return [outOfCalls(name)];
  const passed = totalGain(rerun, byRow) >= 0;
  const figure = (some: Pair[]) =>
    `${signed((100 * totalGain(some, byRow)) / some.length)} points on ${count(some.length, 'pair')}`;
  const generated = pairs.filter((pair) => !own.includes(pair));
  const detail = `your rows ${figure(own)}${rerun.length ? `, and ${figure(rerun)} when run again` : ''}; generated tasks ${figure(generated)}`;
  return [{ gate: { name, passed, detail } }];
}

/** Passes a text that lost at most `maxLoss` points, with 95% confidence. */
export async function proveNoLoss(
  { sides, rules, unseen, share, budget }: Holdout,
  maxLoss: number,
): Promise<HoldoutResult> {
  const tasks = await unseen(SHRINK_LOOK.pairs, rules);
  const isEnough = new Set(tasks).size >= SHRINK_LOOK.minTasks;
  const pairs = isEnough ? await runPairs(sides, tasks, budget, 'holdout') : [];
  if (!pairs) return { rulings: [outOfCalls('holdout')], pairs: [] };
  const margin = maxLoss / 100;
  // Were the loss as large as allowed, the pairs would vary about this much, even if these happen to tie.
  const variance = (margin * (1 - margin)) / Math.max(1, mean(tasks.map((task) => task.rules.length)));
  const comparison = compare(pairs, byRules(rules), SHRINK_LOOK.level * share, TIES_PASS * variance);
  const detail = `${describeComparison(comparison)}; at most ${maxLoss} may be lost`;
  const end = (passed: boolean, toSettle?: string) => ({
    rulings: [{ gate: { name: 'holdout', passed, detail }, toSettle }],
    comparison,
    pairs,
  });
  if (!comparison || comparison.tasks < SHRINK_LOOK.minTasks)
    return end(
      false,
      `It takes ${SHRINK_LOOK.minTasks} distinct unseen tasks to rule out a loss. Add tasks, or run again to generate others.`,
    );
  const { low, mean: gain } = comparison.gain;
  if (low >= -margin || gain <= -margin) return end(low >= -margin);
  return end(
    false,
    `The loss may be up to ${points(-low)} points, and ${SHRINK_LOOK.pairs} pairs cannot narrow that further. If you can accept such a loss, run again with a higher --max-loss.`,
  );
}

export function reachesMinimum({ gain, before }: Comparison, minPercent: number): boolean {
  return gain.mean > 0 && gain.mean >= (before * minPercent) / 100 - 1e-9;
}
