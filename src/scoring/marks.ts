import type { Transcript } from '../agents/agent.ts';
import { type Check, isGenerated, type Task } from '../core/task.ts';
import { words } from '../core/words.ts';
import { passesOnRefusal, runCheck } from './checks/registry.ts';
import type { Grade } from './judge.ts';
import type { Mark } from './trial.ts';

/** A graded answer passes from this score on. */
const PASSING_GRADE = 0.75;

const OWN_FAILURES = {
  'turn-limit': 'The agent used up its turns without answering.',
  loop: 'The agent went round in a loop and was stopped.',
  endless: 'The agent wrote without end and was stopped.',
  blocked: 'The reply was blocked by a safety filter.',
};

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
export function marksFor(task: Task, checks: Check[], transcript: Transcript, grade: Grade | undefined): Mark[] {
  const parts = Number(checks.length > 0) + Number(grade !== undefined);
  const marks = checks.map((check, at): Mark => {
    const { passed, feedback } = runCheck(check, at, transcript);
    const label = JSON.stringify([check.type, check.value, check.path, check.args]);
    return { label, score: Number(passed), weight: 1 / checks.length / parts, passed, feedback };
  });
  if (grade) marks.push({ label: task.key, ...grade, weight: 1 / parts, passed: grade.score >= PASSING_GRADE });
  if (transcript.stop === 'done') return marks;
  const feedback = OWN_FAILURES[transcript.stop];
  return marks.map((mark) => ({ ...mark, score: 0, passed: false, feedback }));
}
