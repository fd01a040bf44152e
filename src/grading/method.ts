import type { Task } from '../core/task.ts';
import { isGenerated } from '../core/task.ts';
import { rubricsOf } from './checks/registry.ts';
import { judgedRules } from './rule-judge.ts';

export interface GradingOptions {
  /** True: the judge sees every row. False: keywords stand in for it. Unset: it sees rows without checks. */
  llmJudge?: boolean;
  captureTrace: boolean;
  deployMode: boolean;
}

export const ANSWERS_PER_CALL = 20;

/** What reads an answer beside the row's checks: the judge for each rule, the judge for the whole row, or keywords. */
export function readerOf(
  task: Task,
  { llmJudge }: Pick<GradingOptions, 'llmJudge'>,
): 'rules' | 'row' | 'keywords' | undefined {
  const hasChecks = task.checks.length > 0;
  const hasRules = judgedRules(task).length > 0;
  if (hasChecks && rubricsOf(task).length) return 'rules';
  if (llmJudge === false) return !hasChecks && (task.expected || hasRules) ? 'keywords' : undefined;
  // A check that a model wrote asks for a word, which an answer can hold and still break the rule.
  if (isGenerated(task)) return hasRules ? 'rules' : task.rules.length ? undefined : 'row';
  if (llmJudge || (!hasChecks && task.expected)) return 'row';
  return !hasChecks && hasRules ? 'rules' : undefined;
}

/** The calls that one trial of each task costs, with its grading. */
export function costOf(tasks: Task[], options: Pick<GradingOptions, 'llmJudge'>): number {
  const readers = tasks.map((task) => readerOf(task, options));
  const judgeCalls = (kind: string) => Math.ceil(readers.filter((reader) => reader === kind).length / ANSWERS_PER_CALL);
  return tasks.length + judgeCalls('rules') + judgeCalls('row');
}
