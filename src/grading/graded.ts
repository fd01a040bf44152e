import type { Budget } from '../calls/budget.ts';
import { mean } from '../core/lists.ts';
import { oneLine, shorten } from '../core/text.ts';
import type { Transcript } from '../core/transcript.ts';
import type { FinishedTrial, TrialRequest } from '../core/trial.ts';

/** One thing that an answer was graded on. */
export interface Criterion {
  /** The same for the same check, in whichever task it stands. */
  label: string;
  score: number;
  /** A trial's weights add up to 1. */
  weight: number;
  passed: boolean;
  feedback: string;
}

export interface GradedTrial extends FinishedTrial {
  criteria: Criterion[];
  score: number;
  passed: boolean;
}

/** Runs and grades fresh trials, in order. One that could not be paid for or graded is undefined. */
export type Evaluate = (
  requests: TrialRequest[],
  budget: Budget,
  role?: 'holdout',
) => Promise<(GradedTrial | undefined)[]>;

/** The trials that count. One that the service never answered counts only beside an answer to the other text. */
export function measured(trials: (GradedTrial | undefined)[]): GradedTrial[] {
  return trials.filter((trial): trial is GradedTrial => trial !== undefined && trial.transcript.stop !== 'unanswered');
}

export function meanScore(trials: GradedTrial[]): number {
  return mean(trials.map(({ score }) => score));
}

/** The tool calls of a trial, short enough for a prompt. */
export function traceSummary({ trace }: Transcript): string | undefined {
  const lines = trace?.tools.map(
    ({ name, args, status, output }) =>
      `${name} ${oneLine(JSON.stringify(args), 120)} -> ${status} ${oneLine(output, 100)}`,
  );
  return lines && shorten(lines.join('\n') || 'No tool was called.', 1500);
}
