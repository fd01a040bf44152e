import type { Ask } from '../calls/helpers.ts';
import { settleAll } from '../core/errors.ts';
import { chunks, groupBy, sum } from '../core/lists.ts';
import { seededRandom } from '../core/random.ts';
import { activationRule, isActivation } from '../core/rule.ts';
import type { Check } from '../core/task.ts';
import { expectationKey } from '../core/task.ts';
import { FAILED_ENDINGS } from '../core/transcript.ts';
import type { FinishedTrial } from '../core/trial.ts';
import { trialHash } from '../core/trial.ts';
import { RunawayRegex } from './checks/regex.ts';
import type { Inspect } from './checks/registry.ts';
import { checksFiles, rubricsOf, runCheck } from './checks/registry.ts';
import { CASE_ROOM, describeTrial } from './evidence.ts';
import type { Grade, GradedTrial } from './graded.ts';
import { combined } from './graded.ts';
import type { GradingOptions } from './method.ts';
import { ANSWERS_PER_CALL, readerOf } from './method.ts';
import { judgeRows, keywordGrade } from './row-judge.ts';
import type { RuleFindings } from './rule-judge.ts';
import { judgedRules, judgeRules } from './rule-judge.ts';

export interface Grading {
  options: GradingOptions;
  /** Set where a skill's activation can be seen. */
  skillName?: string;
  /** What the judge reads as the owner's wishes. Never a rewrite. */
  intent: string;
  inspect(trial: FinishedTrial): Inspect;
  onNotice(text: string): void;
}

/** What the judge or the keywords made of an answer. */
type Reading = { whole: Grade } | RuleFindings;

/** More than this in one prompt, and a judge starts to overlook things. */
const MOST_PROMPT_CHARACTERS = 90_000;

/** Grades stored transcripts. A trial that cannot be graded is missing from the result. */
export async function gradeTrials(
  trials: FinishedTrial[],
  grading: Grading,
  ask: Ask,
): Promise<Map<FinishedTrial, GradedTrial>> {
  const answered = trials.filter((trial) => trial.transcript.stop === 'done' && !checksMissEdit(trial));
  const readings = await readAnswers(answered, grading, ask);
  const graded = new Map<FinishedTrial, GradedTrial>();
  for (const trial of trials) {
    const { stop, refusedEdit } = trial.transcript;
    try {
      if (stop !== 'done') graded.set(trial, failedThroughout(trial, FAILED_ENDINGS[stop]));
      else if (checksMissEdit(trial))
        grading.onNotice(
          `Gemini CLI lets no headless agent change ${refusedEdit}, so checks on files cannot score a task in which it tries. Such a task is left out. Give it a "rule" instead of those checks: the judge sees the attempt.`,
        );
      else if (readings.has(trial) || !readerOf(trial.task, grading.options))
        graded.set(trial, await gradeTrial(trial, readings.get(trial), grading));
    } catch (error) {
      if (!(error instanceof RunawayRegex)) throw error;
      grading.onNotice(error.message);
    }
  }
  return graded;
}

/** Checks on files cannot see an edit that the CLI refused. */
function checksMissEdit({ task, transcript }: FinishedTrial): boolean {
  return transcript.refusedEdit !== undefined && checksFiles(task);
}

async function readAnswers(trials: FinishedTrial[], grading: Grading, ask: Ask): Promise<Map<FinishedTrial, Reading>> {
  const { options, intent } = grading;
  const readings = new Map<FinishedTrial, Reading>();
  const byReader = groupBy(trials, ({ task }) => readerOf(task, options));
  for (const trial of byReader.get('keywords') ?? [])
    readings.set(trial, {
      whole: keywordGrade(trial.task.expected ?? trial.task.rules.join(' '), trial.transcript.answer),
    });
  const judges = {
    rules: (batch: FinishedTrial[]) => judgeRules(ask, intent, batch),
    row: async (batch: FinishedTrial[]) => (await judgeRows(ask, intent, batch))?.map((whole) => ({ whole })),
  };
  const calls = (['rules', 'row'] as const).flatMap((reader) =>
    blindBatches(byReader.get(reader) ?? []).map(async (batch) => {
      for (const [at, reading] of ((await judges[reader](batch)) ?? []).entries())
        readings.set(batch[at] as FinishedTrial, reading);
    }),
  );
  await settleAll(calls);
  return readings;
}

/** Shuffled, but the answers to one task share a call, so that a strict or lenient call moves both sides alike. */
function blindBatches(trials: FinishedTrial[]): FinishedTrial[][] {
  if (!trials.length) return [];
  const random = seededRandom(trials.map(trialHash));
  const byTask = random.shuffled([...groupBy(trials, ({ task }) => task.key).values()]).flat();
  const characters = sum(trials.map((trial) => describeTrial(trial, CASE_ROOM).length));
  const calls = Math.ceil(Math.max(trials.length / ANSWERS_PER_CALL, characters / MOST_PROMPT_CHARACTERS));
  return chunks(byTask, 2 * Math.ceil(trials.length / calls / 2)).map(random.shuffled);
}

async function gradeTrial(trial: FinishedTrial, reading: Reading | undefined, grading: Grading): Promise<GradedTrial> {
  const { task, transcript } = trial;
  const named = judgedRules(task);
  const rulesFor = (expected: Check | string) =>
    task.ruleOf ? [task.ruleOf[expectationKey(expected)] ?? []].flat() : named;
  const judged = reading && 'byRule' in reading ? reading : undefined;
  const check = async (one: Check, rules: string[]) => {
    const { passed, feedback } = await runCheck(one, transcript, grading.inspect(trial), judged?.byRule);
    return { rules, score: Number(passed), passed, feedback };
  };
  const checks: (Grade & { rules: string[] })[] = [];
  for (const one of task.checks) checks.push(await check(one, rulesFor(one)));
  const { skillName } = grading;
  if (skillName && task.shouldActivate !== undefined) {
    const type = task.shouldActivate ? 'skill-used' : 'not-skill-used';
    checks.push(await check({ type, value: skillName }, [activationRule(task.shouldActivate)]));
  }
  const whole = reading && 'whole' in reading ? [{ ...reading.whole, rules: rulesFor(task.expected ?? '') }] : [];
  // A row's rubrics are checks. Otherwise the judge spoke of its rules.
  const findings = rubricsOf(task).length ? undefined : judged;
  // A skill's body was never read if the skill was not activated.
  const wasNotRead = Boolean(skillName && task.shouldActivate && !transcript.trace?.skills.includes(skillName));

  const byRule = new Map<string, Grade>();
  for (const rule of findings?.objection ? [] : task.rules) {
    const own = [...checks, ...whole].filter(({ rules }) => rules.includes(rule));
    const verdict = findings?.byRule.get(rule);
    if (!isActivation(rule) && (wasNotRead || (findings && !verdict))) continue;
    // Beside the judge, a check can fail a rule but never pass it.
    if (verdict) byRule.set(rule, [verdict, ...own].find(({ passed }) => !passed) ?? verdict);
    else if (own.length) byRule.set(rule, combined(own));
  }
  // A user's row scores half for its checks and half for its reading, where it has both.
  const parts = findings ? [...byRule.values()] : [...(checks.length ? [combined(checks)] : []), ...whole];
  return { ...trial, byRule, objection: findings?.objection, grade: parts.length ? combined(parts) : undefined };
}

function failedThroughout(trial: FinishedTrial, feedback: string): GradedTrial {
  const grade = { score: 0, passed: false, feedback };
  return { ...trial, grade, byRule: new Map(trial.task.rules.map((rule) => [rule, grade])) };
}
