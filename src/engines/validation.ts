import { mean } from '../core/lists.ts';
import { standardError } from '../core/statistics.ts';
import type { Task } from '../core/task.ts';
import { points } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import { meanScore, measured } from '../grading/graded.ts';
import type { Candidate } from './candidate.ts';
import type { Search } from './engine.ts';

/** Gives each candidate that lacks them its trials on `tasks`, in one batch. */
export async function validate({ evaluate }: Search, candidates: Candidate[], tasks: Task[]): Promise<void> {
  const fresh = candidates.filter(({ val }) => !val);
  const trials = measured(await evaluate(fresh.flatMap(({ text }) => requestsFor(text, tasks))));
  for (const candidate of fresh) candidate.val = trials.filter(({ text }) => text === candidate.text);
}

export function valScore({ val = [] }: Candidate): number {
  return meanScore(val);
}

/** How far one candidate is ahead of another on the val tasks that both had. */
export function lead(one: Candidate, other: Candidate): { mean: number; error: number } {
  const differences = (one.val ?? []).flatMap(({ task, score }) => {
    const rival = other.val?.find((trial) => trial.task.key === task.key);
    return rival ? [score - rival.score] : [];
  });
  return { mean: mean(differences), error: standardError(differences) };
}

export function describeBest(seed: Candidate, best: Candidate | undefined): string {
  return best
    ? `best val score ${points(valScore(best))}, baseline ${points(valScore(seed))}`
    : 'nothing beats the baseline yet';
}
