import { mean } from '../core/lists.ts';
import type { Grade, GradedTrial } from './graded.ts';

/** What some trials say about one rule. */
export interface Tally {
  kept: number;
  total: number;
  /** The mean score; 0 with no trial. */
  score: number;
  failures: FailedTrial[];
}

export interface FailedTrial {
  trial: GradedTrial;
  feedback: string;
}

const NEVER_REACHED: Grade = {
  score: 0,
  passed: false,
  feedback: 'The answer never came to the point where the rule matters, though under the other text it did.',
};

/** A rule that did not apply counts as broken if it applied to the same task on the other side. */
export function gradeFor(rule: string, trial: GradedTrial, otherSide: GradedTrial[] = []): Grade | undefined {
  const appliedThere = () => otherSide.some(({ task, byRule }) => task.key === trial.task.key && byRule.has(rule));
  return trial.byRule.get(rule) ?? (appliedThere() ? NEVER_REACHED : undefined);
}

export function tally(rule: string, trials: GradedTrial[], otherSide: GradedTrial[] = []): Tally {
  const graded = trials.flatMap((trial) => {
    const grade = trial.task.rules.includes(rule) && gradeFor(rule, trial, otherSide);
    return grade ? { trial, ...grade } : [];
  });
  const failures = graded.filter(({ passed }) => !passed);
  return {
    kept: graded.length - failures.length,
    total: graded.length,
    score: mean(graded.map(({ score }) => score)),
    failures,
  };
}

/** Kept at most half the time or, once three failures rule out bad luck, at most seven times in ten. */
export function isBroken({ kept, total, failures }: Tally): boolean {
  return total > 0 && kept <= total * (failures.length >= 3 ? 0.7 : 0.5);
}
