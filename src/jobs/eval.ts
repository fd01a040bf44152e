import { EXIT, InputError, MeasureError } from '../core/errors.ts';
import { groupBy, mean } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { count, points } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import type { Gate } from '../gates/gate.ts';
import { describeGain, nothingToCompare } from '../gates/holdout.ts';
import { confirmFailures, RERUNS } from '../gates/must-pass.ts';
import { type Comparison, compare, runPairs, type Sides } from '../gates/pairs.ts';
import { type GradedTrial, meanScore, measured } from '../grading/graded.ts';
import { evaluatorFor } from './evaluator.ts';
import { type OtherVersion, readOtherVersion, widenedFor } from './other-version.ts';
import { costOfTrials, describeTasks, refuseSmallCap } from './plan.ts';
import { preflight } from './preflight.ts';
import { type Findings, NO_FINDINGS, type Result, taskRows, type Verdict } from './result.ts';
import { type Job, type RunContext, withRun } from './run.ts';
import {
  expectedTasks,
  makeTasks,
  readTaskSource,
  saveTasks,
  sourcingCalls,
  type TaskSource,
  taskWriterFor,
} from './task-source.ts';

import { TRY_SHRINK } from './verdict.ts';

/** One-sided. It keeps false alarms under 5%, and shows a 20-point regression on 40 tasks nine times in ten. */
const LEVEL = 0.04;
/** A score from less than this share of the trials would mislead. */
const LEAST_MEASURED = 0.75;

/** Scores the target on all tasks, alone or against another version. It never writes the target. */
export async function evaluateFile(given: Job): Promise<Result> {
  const { against } = given.options;
  const other = against ? await readOtherVersion(given.target, against) : undefined;
  const job = other?.fileText ? { ...given, target: widenedFor(given.target, other.fileText) } : given;
  const source = readTaskSource(job, textsOf(job, other));
  const bounds = callBounds(job, source);
  refuseSmallCap(bounds);
  return withRun(job, { kind: 'eval', cap: bounds.cap }, async (context) => {
    const { journal } = context;
    const version = other && (await journal.remember('against', () => other));
    return measure(context, await journal.remember('source', () => source), version);
  });
}

async function measure(context: RunContext, source: TaskSource, other: OtherVersion | undefined): Promise<Findings> {
  const { target, options, budget, emit } = context;
  const texts = textsOf(context, other);
  const steps = [
    describeTasks(context, source),
    `${count(options.repeat, 'trial')} of each${other ? `, against: ${other.name}` : ''}`,
  ];
  emit({ type: 'plan', target: `${target.path} (${target.type})`, steps, mostCalls: budget.left });
  for (const text of target.warnings) context.notice(text);
  await preflight(context, source.golden ?? []);
  const written = await makeTasks(context, source, taskWriterFor(context, texts));
  saveTasks(context, written);
  const tasks = other?.fileText === null ? withoutActivation(written) : written;

  emit({ type: 'stage', text: 'Running the tasks' });
  const { evaluate } = await evaluatorFor(context, texts[0]);
  const repeated = tasks.flatMap((task) => Array<Task>(options.repeat).fill(task));
  const sides: Sides = { evaluate, budget, before: other?.fileText === null ? null : texts[0], after: target.text };
  const isSame = sides.before === sides.after;
  // The same text is not paid for twice.
  const pairs = isSame
    ? measured(await evaluate(requestsFor(target.text, repeated), budget)).map((trial) => ({
        before: trial,
        after: trial,
      }))
    : await runPairs(sides, repeated);
  if (pairs.length < repeated.length * LEAST_MEASURED) throw nothingToCompare();
  const after = pairs.map((pair) => pair.after);
  const before = other ? pairs.map((pair) => pair.before) : [];
  const comparison = other && compare(pairs, LEVEL);

  const score = scoreOf(after);
  const rows = taskRows(before, after);
  const gates: Gate[] = [];
  if (comparison)
    gates.push({ name: 'no_regression', passed: comparison.gain.high >= 0, detail: describeGain(comparison) });
  if (!isSame && tasks.some(({ mustPass }) => mustPass)) gates.push(await mustPassGate(sides, tasks, after));
  if (options.minScore !== undefined) {
    gates.push({
      name: 'min_score',
      passed: score * 100 >= options.minScore - 1e-9,
      detail: `${points(score)}, at least ${options.minScore}`,
    });
  }
  return {
    ...NO_FINDINGS,
    verdict: {
      ...describe(score, rows.length, other, comparison),
      exitCode: gates.every(({ passed }) => passed) ? EXIT.ok : EXIT.notAccepted,
    },
    gates,
    before: other && { name: other.name, text: other.fileText ?? '', score: scoreOf(before) },
    after: { name: 'This file', text: target.file.text, score },
    comparison,
    rows,
  };
}

/** The older text first: tasks and the judge go by it, so that an edit which drops a rule is caught. */
function textsOf({ target }: Job, other: OtherVersion | undefined): [string, ...string[]] {
  return typeof other?.fileText === 'string'
    ? [other.fileText.trim() && target.extract(other.fileText), target.text]
    : [target.text];
}

/** A skill that is not there cannot be activated, so counting activation would always make it look better than none. */
function withoutActivation(tasks: Task[]): Task[] {
  const scorable = tasks.filter(({ expected, checks }) => expected || checks.length);
  if (!scorable.length)
    throw new InputError(
      'Against no file, "should_activate" says nothing. Give the rows checks or "expected_behavior".',
    );
  return scorable.map((task) => ({ ...task, shouldActivate: undefined }));
}

function callBounds(job: Job, source: TaskSource): { least: number; cap: number } {
  const { against, repeat, maxCalls } = job.options;
  const cost = costOfTrials(job, source.golden);
  const trials = expectedTasks(source, job) * repeat * (against ? 2 : 1);
  const least = Number(Boolean(job.options.agentCommand)) + sourcingCalls(source, job) + cost(trials);
  const reruns = against ? 2 * RERUNS * (source.golden ?? []).filter(({ mustPass }) => mustPass).length : 0;
  // The rest is room for retries.
  return { least, cap: maxCalls ?? Math.ceil(1.5 * least) + cost(reruns) + 10 };
}

async function mustPassGate(sides: Sides, tasks: Task[], trials: GradedTrial[]): Promise<Gate> {
  const required = tasks.filter(({ mustPass }) => mustPass);
  const failed = required.filter((task) => {
    const own = trials.filter((trial) => trial.task === task);
    return !own.length || own.some(({ passed }) => !passed);
  });
  const { gate, toSettle } = await confirmFailures(sides, required, failed);
  if (toSettle) throw new MeasureError(toSettle);
  return gate;
}

/** Every task counts alike, however many of its trials were measured. */
function scoreOf(trials: GradedTrial[]): number {
  return mean([...groupBy(trials, ({ task }) => task.key).values()].map(meanScore));
}

function describe(
  score: number,
  tasks: number,
  other: OtherVersion | undefined,
  comparison: Comparison | undefined,
): Omit<Verdict, 'exitCode'> {
  const scores = `The file scores ${points(score)} on ${count(tasks, 'task')}`;
  if (!other) return { outcome: 'scored', summary: `${scores}.`, advice: score === 1 ? TRY_SHRINK : undefined };
  if (!comparison)
    return { outcome: 'no clear difference', summary: `${scores}, which is too few to compare.`, advice: 'Add tasks.' };
  const { low, high } = comparison.gain;
  const outcome = low > 0 ? 'better' : high < 0 ? 'worse' : 'no clear difference';
  return { outcome, summary: `${scores}; against "${other.name}" that is ${outcome}, at ${describeGain(comparison)}.` };
}
