import type { Budget } from '../calls/budget.ts';
import { mean } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import type { FinishedTrial, TrialRequest } from '../core/trial.ts';

export interface Grade {
  /** From 0 to 1. */
  score: number;
  passed: boolean;
  /** What was wrong, if it did not pass. */
  feedback: string;
}

export interface GradedTrial extends FinishedTrial {
  /** The task as a whole. Unset if none of its rules applied. */
  grade?: Grade;
  /** By rule. One that did not apply is missing. */
  byRule: Map<string, Grade>;
  /** The judge's finding that the task cannot test its rules. It counts only for the original's answer. */
  objection?: { kind: 'unfair' | 'file-wrong'; reason: string };
}

export interface Evaluator {
  /** Runs and grades fresh trials, in order. One that could not be paid for or graded is undefined. */
  evaluate(requests: TrialRequest[], budget: Budget, role?: 'holdout'): Promise<(GradedTrial | undefined)[]>;
  /** The calls that one trial of each task costs, with its grading. */
  cost(tasks: Task[]): number;
}

/** The trials that count. One that the service never answered counts only beside an answer to the other text. */
export function measured(trials: (GradedTrial | undefined)[]): GradedTrial[] {
  return trials.filter((trial): trial is GradedTrial => trial !== undefined && trial.transcript.stop !== 'unanswered');
}

/** The mean of several grades. It passes if all do. */
export function combined(grades: Grade[]): Grade {
  return {
    score: mean(grades.map(({ score }) => score)),
    passed: grades.every(({ passed }) => passed),
    feedback: [...new Set(grades.flatMap(({ passed, feedback }) => (passed ? [] : feedback)))].join('\n'),
  };
}
