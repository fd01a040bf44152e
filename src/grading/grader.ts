import type { Ask } from '../calls/helpers.ts';
import { settleAll } from '../core/errors.ts';
import { chunks, groupBy, sum } from '../core/lists.ts';
import { seededRandom } from '../core/random.ts';
import type { Check, Task } from '../core/task.ts';
import type { FinishedTrial } from '../core/trial.ts';
import { RunawayRegex } from './checks/regex.ts';
import type { Inspect } from './checks/registry.ts';
import { criteriaOf, keywordGrade, needsGrade } from './criteria.ts';
import type { GradedTrial } from './graded.ts';
import type { Grade } from './judge.ts';
import { ANSWERS_PER_CALL, judge } from './judge.ts';

export interface GradingOptions {
  /** True: the judge sees every row. False: keywords stand in for it. Unset: it sees rows without checks. */
  llmJudge?: boolean;
  captureTrace: boolean;
  deployMode: boolean;
  seed: number;
}

export interface Grading {
  options: GradingOptions;
  skillName?: string;
  /** What the judge reads as the owner's wishes. Never a candidate. */
  intent: string;
  inspect(trial: FinishedTrial): Inspect;
  onNotice(text: string): void;
}

/** The calls that `trials` trials cost when `judged` of them go to the judge. */
export function callsFor(trials: number, judged: number): number {
  return trials + Math.ceil(judged / ANSWERS_PER_CALL);
}

export function isJudged(task: Task, { llmJudge }: GradingOptions): boolean {
  return llmJudge !== false && needsGrade(task, llmJudge);
}

export function checksOf(
  { checks, shouldActivate }: Task,
  { skillName, options }: Pick<Grading, 'skillName' | 'options'>,
): Check[] {
  if (shouldActivate === undefined || !skillName || !options.deployMode) return checks;
  return [...checks, { type: shouldActivate ? 'skill-used' : 'not-skill-used', value: skillName }];
}

/** Grades stored transcripts. A trial that cannot be graded is missing from the result. */
export async function grade(
  trials: FinishedTrial[],
  grading: Grading,
  ask: Ask,
): Promise<Map<FinishedTrial, GradedTrial>> {
  const grades = await wholeGrades(trials, grading, ask);
  const graded = new Map<FinishedTrial, GradedTrial>();
  for (const trial of trials.filter((one) => grades.has(one) || !needsGrade(one.task, grading.options.llmJudge))) {
    try {
      const criteria = await criteriaOf(
        trial,
        checksOf(trial.task, grading),
        grades.get(trial),
        grading.inspect(trial),
      );
      const score = sum(criteria.map((one) => one.score * one.weight));
      if (criteria.length)
        graded.set(trial, { ...trial, criteria, score, passed: criteria.every(({ passed }) => passed) });
    } catch (error) {
      if (!(error instanceof RunawayRegex)) throw error;
      grading.onNotice(error.message);
    }
  }
  return graded;
}

async function wholeGrades(
  trials: FinishedTrial[],
  { options, intent }: Grading,
  ask: Ask,
): Promise<Map<FinishedTrial, Grade>> {
  const grades = new Map<FinishedTrial, Grade>();
  const forJudge: FinishedTrial[] = [];
  for (const trial of trials.filter(({ task }) => needsGrade(task, options.llmJudge))) {
    if (trial.transcript.stop !== 'done') grades.set(trial, { score: 0, feedback: '' });
    else if (options.llmJudge === false)
      grades.set(trial, keywordGrade(trial.task.expected ?? '', trial.transcript.answer));
    else forJudge.push(trial);
  }
  // Answers to one task share a call, so that a strict or lenient call moves both sides alike.
  const random = seededRandom(
    options.seed,
    forJudge.map(({ task, transcript }) => [task.key, transcript.answer]),
  );
  const byTask = random.shuffled([...groupBy(forJudge, ({ task }) => task.key).values()]).flat();
  const judgeBatch = async (batch: FinishedTrial[]) => {
    for (const [at, one] of ((await judge(ask, intent, batch)) ?? []).entries())
      grades.set(batch[at] as FinishedTrial, one);
  };
  await settleAll(chunks(byTask, ANSWERS_PER_CALL).map((batch) => judgeBatch(random.shuffled(batch))));
  return grades;
}
