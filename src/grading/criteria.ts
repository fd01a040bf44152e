import { type Check, isGenerated, type Task } from '../core/task.ts';
import { FAILED_ENDINGS } from '../core/transcript.ts';
import type { FinishedTrial } from '../core/trial.ts';
import { words } from '../core/words.ts';
import type { Inspect } from './checks/registry.ts';
import { passesOnRefusal, runCheck } from './checks/registry.ts';
import type { Criterion } from './graded.ts';
import type { Grade } from './judge.ts';

/** A graded answer passes from this score on. */
const PASSING_GRADE = 0.75;

/** Whether a row is graded as a whole, by the judge or by keywords, beside any checks. */
export function needsGrade(task: Task, llmJudge: boolean | undefined): boolean {
  if (llmJudge === true) return true;
  if (llmJudge === false && !task.expected) return false;
  if (!task.checks.length) return Boolean(task.expected);
  return isGenerated(task) && task.checks.every(passesOnRefusal);
}

export function keywordGrade(expected: string, answer: string): Grade {
  const wanted = [...new Set(words(expected))];
  const given = new Set(words(answer));
  const missing = wanted.filter((word) => !given.has(word));
  return {
    score: 0.3 + 0.7 * (1 - missing.length / Math.max(1, wanted.length)),
    feedback: missing.length
      ? `The answer lacks these expected words: ${missing.join(', ')}.`
      : 'The answer has every expected word.',
  };
}

/** The checks share one part of the score and the grade has the other. */
export async function criteriaOf(
  { task, transcript }: FinishedTrial,
  checks: Check[],
  grade: Grade | undefined,
  inspect: Inspect,
): Promise<Criterion[]> {
  const parts = Number(checks.length > 0) + Number(grade !== undefined);
  const criteria: Criterion[] = [];
  for (const check of checks) {
    const { passed, feedback } = await runCheck(check, transcript, inspect);
    const label = JSON.stringify([check.type, check.value, check.path, check.args]);
    criteria.push({ label, score: Number(passed), weight: 1 / checks.length / parts, passed, feedback });
  }
  if (grade) criteria.push({ label: task.key, ...grade, weight: 1 / parts, passed: grade.score >= PASSING_GRADE });
  if (transcript.stop === 'done') return criteria;
  const feedback = FAILED_ENDINGS[transcript.stop];
  return criteria.map((criterion) => ({ ...criterion, score: 0, passed: false, feedback }));
}
