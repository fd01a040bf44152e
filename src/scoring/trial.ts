import type { Transcript } from '../agents/agent.ts';
import { mean } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { oneLine, shorten } from '../core/text.ts';

/** A text to try on a task. Null is the set-up without the target. */
export interface Attempt {
  text: string | null;
  task: Task;
}

/** One thing that an answer was graded on. */
export interface Mark {
  /** The same for the same demand, in whichever task it stands. */
  label: string;
  score: number;
  /** A trial's weights add up to 1. */
  weight: number;
  passed: boolean;
  feedback: string;
}

export interface Trial extends Attempt {
  transcript: Transcript;
  marks: Mark[];
  score: number;
  passed: boolean;
}

/** Results in the order of the attempts; one that could not be measured is undefined. */
export type Evaluate = (
  attempts: Attempt[],
  options?: { fresh?: boolean; role?: 'holdout' },
) => Promise<(Trial | undefined)[]>;

export function attemptsOf(text: string | null, tasks: Task[]): Attempt[] {
  return tasks.map((task) => ({ text, task }));
}

export function measured(trials: (Trial | undefined)[]): Trial[] {
  return trials.filter((trial) => trial !== undefined);
}

export function meanScore(trials: Trial[]): number {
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
