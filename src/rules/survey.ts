import type { Budget } from '../calls/budget.ts';
import type { Task } from '../core/task.ts';
import type { Version } from '../core/trial.ts';
import { requestsFor } from '../core/trial.ts';
import type { Evaluator, GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import type { Tally } from '../grading/tally.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { pickTasks, taskPool } from './pick.ts';

/** How many more trials a rule needs, given those that it has had. */
export type TrialsWanted = (tally: Tally) => number;

export interface Sampling {
  evaluator: Evaluator;
  version: Version;
  rules: string[];
  tasks: Task[];
  /** Trials of this version that exist already. */
  known?: GradedTrial[];
  /** When the version is a rewrite: the original's trials. */
  original?: GradedTrial[];
}

/** A rule with a failure is settled when its passes lead by this many, or has this many failures. */
const DECISIVE = 3;
const MOST_TRIALS = 8;
const MOST_ROUNDS = 6;

/** `first` trials, and for a rule that fails any of them, as many as it takes to tell bad luck from a habit. */
export function untilSettled(first: number, lead = DECISIVE): TrialsWanted {
  return (counts) => {
    const { kept, total, failures } = counts;
    if (!failures.length) return first - total;
    if (failures.length >= DECISIVE && isBroken(counts)) return 0;
    const toKept = lead - (kept - failures.length);
    return Math.min(toKept, Math.max(kept ? 2 : 1, DECISIVE - failures.length), MOST_TRIALS - total);
  };
}

/** Runs trials in rounds until no rule wants more, or the budget is spent. Returns them after the known ones. */
export async function sampleRules(sampling: Sampling, wanted: TrialsWanted, budget: Budget): Promise<GradedTrial[]> {
  const trials = [...(sampling.known ?? [])];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const more = await sampleOnce({ ...sampling, known: trials }, wanted, budget);
    if (!more.length) break;
    trials.push(...more);
  }
  return trials;
}

/** One round. Returns the new trials alone. */
async function sampleOnce(
  sampling: Sampling,
  wanted: TrialsWanted,
  budget: Budget,
  limit?: number,
): Promise<GradedTrial[]> {
  const { evaluator, version, rules, tasks, known = [], original } = sampling;
  const needs = new Map(rules.map((rule) => [rule, wanted(tally(rule, known, original))]));
  const picked = pickTasks(
    needs,
    taskPool(tasks, original ?? known),
    known.map(({ task }) => task),
    limit,
  );
  return measured(await evaluator.evaluate(requestsFor(version, picked), budget));
}

/**
 * Tries every rule of the original twice, and the doubtful ones more. Two passes hide one broken rule in ten, so the
 * others get a third trial: all of them if some rule is failing, and otherwise the first half, which are the likeliest to break.
 */
export async function survey(sampling: Sampling, budget: Budget, { isThorough = false } = {}): Promise<GradedTrial[]> {
  // The few rules that a user asked for are worth a longer look.
  if (isThorough) return sampleRules(sampling, untilSettled(4), budget);
  const first = await sampleOnce(sampling, untilSettled(2), budget);
  const isFailing = sampling.rules.some((rule) => tally(rule, first).failures.length >= 2);
  const limit = isFailing ? undefined : Math.ceil(sampling.rules.length / 2);
  const second = await sampleOnce({ ...sampling, known: first }, untilSettled(3), budget, limit);
  return sampleRules({ ...sampling, known: [...first, ...second] }, untilSettled(2), budget);
}
