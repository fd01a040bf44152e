import type { Budget } from '../calls/budget.ts';
import { sum } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { count, oneLine, signed } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import type { GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { pickTasks, taskPool } from '../rules/pick.ts';
import { sampleRules, untilSettled } from '../rules/survey.ts';
import type { Ruling } from './gate.ts';
import { outOfCalls } from './gate.ts';
import type { Pair, Sides } from './pairs.ts';
import { byRules, runPairs, sideOf, totalGain } from './pairs.ts';

/** The trials that each side has had. */
export interface Evidence {
  before: GradedTrial[];
  after: GradedTrial[];
}

export interface Recheck {
  sides: Sides;
  /** The rules that the change was not for. */
  rules: string[];
  tasks: Task[];
  budget: Budget;
}

export interface RecheckResult extends Evidence {
  ruling: Ruling;
  /** The rules that the change broke. */
  broken: string[];
}

const NAME = 'other_rules';
/** Fresh pairs decide on a suspect: it broke if it lost `broke` of them, and goes on to the next look unless it lost under `cleared`. */
const SUSPECT_LOOKS = [
  { pairs: 6, broke: 4, cleared: 2 },
  { pairs: 6, broke: 5, cleared: 5 },
];
/** Small losses are pooled until their sum is this many standard errors from the gain, or for so many rounds. */
const POOLED = { errors: 1, rounds: 6 };

/**
 * Checks that a change left the other rules alone: none is newly broken, and their losses add up to less than `gain`.
 * That is in whole rules: one that goes from never kept to always gains 1. A rule that was broken already is passed over.
 */
export async function recheck(given: Recheck, known: Evidence, gain?: number): Promise<RecheckResult> {
  const { sides, tasks } = given;
  const budget = given.budget.reserving(0);
  const rules = given.rules.filter((rule) => !isBroken(tally(rule, known.before)));
  const check = { ...given, rules, budget };
  const sampling = {
    evaluator: sides.evaluator,
    version: sides.after,
    rules,
    tasks,
    known: known.after,
    original: known.before,
  };
  const sampled = { ...known, after: await sampleRules(sampling, untilSettled(2, 2), budget) };
  const suspects = await confirmSuspects(check, sampled);
  const end = (evidence: Evidence, passed: boolean, detail: string) => ({
    ...evidence,
    broken: suspects.broken,
    ruling: { gate: { name: NAME, passed, detail } },
  });
  if (suspects.broken.length) return end(suspects, false, `now broken: ${oneLine(suspects.broken.join(' '), 400)}`);
  if (budget.ranOut) return { ...suspects, ruling: outOfCalls(NAME) };

  const rechecked = rules.filter((rule) => tally(rule, suspects.after).total).length;
  const held = rechecked ? `none of ${count(rechecked, 'rule')} broke` : 'there is no other tested rule';
  if (gain === undefined || !rules.length) return end(suspects, true, held);
  // The closer look may have shown that a suspect was broken all along.
  const sound = rules.filter((rule) => !isBroken(tally(rule, suspects.before)));
  // With a wish there was no survey, and the owner asked for the change: a loss must show before more is spent on it.
  const wasSurveyed = sound.some((rule) => tally(rule, known.before).total > 0);
  const pooled = await poolLosses({ ...check, rules: sound }, suspects, gain, wasSurveyed ? POOLED.errors : 0);
  const { loss } = summedLoss(sound, pooled);
  return end(
    pooled,
    loss < gain,
    `${held}; their changes add up to ${signed(-100 * loss)} points, and those of the mended rules to ${signed(100 * gain)}`,
  );
}

/** A rule that now looks broken, or that no answer came to, gets fresh pairs: the trials that made it a suspect were picked for that. */
export async function confirmSuspects(
  { sides, rules, tasks, budget }: Recheck,
  known: Evidence,
): Promise<Evidence & { broken: string[] }> {
  const pool = taskPool(tasks, known.before);
  let suspects = rules.filter((rule) => {
    const now = tally(rule, known.after, known.before);
    const then = tally(rule, known.before);
    return !now.total || (isBroken(now) && (!then.total || then.score - now.score >= 0.35));
  });
  const pairs: Pair[] = [];
  const broken: string[] = [];
  for (const look of SUSPECT_LOOKS) {
    const picked = pickTasks(
      new Map(suspects.map((rule) => [rule, look.pairs])),
      pool,
      pairs.map(({ after }) => after.task),
    );
    pairs.push(...((await runPairs(sides, picked, budget)) ?? []));
    const lost = (rule: string) => -totalGain(pairs, byRules([rule]));
    const before = [...known.before, ...sideOf(pairs, 'before')];
    // A rule that the original breaks half the time or more loses pairs by chance, and was not broken by the change.
    broken.push(...suspects.filter((rule) => lost(rule) >= look.broke && tally(rule, before).score > 0.5));
    suspects = broken.length ? [] : suspects.filter((rule) => lost(rule) >= look.cleared);
  }
  return {
    before: [...known.before, ...sideOf(pairs, 'before')],
    after: [...known.after, ...sideOf(pairs, 'after')],
    broken,
  };
}

/** Gives every rule one more trial a round, on the side that has had fewer, while the summed loss is in doubt. */
async function poolLosses(
  { sides, rules, tasks, budget }: Recheck,
  known: Evidence,
  gain: number,
  errorsToPass: number,
): Promise<Evidence> {
  const evidence = { before: [...known.before], after: [...known.after] };
  const pool = taskPool(tasks, known.before);
  for (let round = 0; round < POOLED.rounds; round++) {
    const { loss, error, thinner } = summedLoss(rules, evidence);
    const isClear = loss < gain - errorsToPass * error || loss > gain + POOLED.errors * error;
    const picked = pickTasks(
      new Map(rules.map((rule) => [rule, 1])),
      pool,
      evidence[thinner].map(({ task }) => task),
    );
    if (isClear || sides.evaluator.cost(picked) > budget.left) break;
    evidence[thinner].push(...measured(await sides.evaluator.evaluate(requestsFor(sides[thinner], picked), budget)));
  }
  return evidence;
}

/** In whole rules. Until the original has been tried, it is taken to keep them all. */
export function summedLoss(
  rules: string[],
  evidence: Evidence,
): { loss: number; error: number; thinner: keyof Evidence } {
  const pooled = (trials: GradedTrial[], otherSide?: GradedTrial[]) => {
    const tallies = rules.map((rule) => tally(rule, trials, otherSide));
    const total = sum(tallies.map((one) => one.total));
    const missed = sum(tallies.map((one) => one.total * (1 - one.score)));
    // One miss is added, so that a clean run of few trials does not look certain.
    const rate = (missed + 1) / (total + 2);
    return { total, missRate: total && missed / total, variance: total && (rate * (1 - rate)) / total };
  };
  const [before, after] = [pooled(evidence.before), pooled(evidence.after, evidence.before)];
  const loss = (after.missRate - before.missRate) * rules.length;
  const error = Math.sqrt(before.variance + after.variance) * rules.length;
  return {
    loss,
    error: before.total || loss <= 0 ? error : Math.max(error, loss),
    thinner: before.total < after.total ? 'before' : 'after',
  };
}
