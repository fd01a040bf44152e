import { RERUNS } from '../../gates/must-pass.ts';
import { readerOf } from '../../grading/method.ts';
import { BUDGETS } from '../options.ts';
import type { CallPlan } from '../prepare/call-plan.ts';
import { CALLS_PER_RULE, judgedCost, openingCalls } from '../prepare/call-plan.ts';
import type { TaskSource } from '../prepare/task-source.ts';
import { TASKS_OF_A_RULE } from '../prepare/test-set.ts';
import type { Job } from '../run.ts';
import { COMPARISON_CALLS } from './measure.ts';

/** Beyond the calls for the tasks, room for retries and for a closer look. */
const ROOM = { share: 0.5, calls: 10 };
/** A trial, with its share of a call of the judge. */
const CALLS_PER_TRIAL = 1.1;

/** The user's rows, or a number of tasks that they asked for, are all run. Otherwise as many rules are tested as fit. */
export function planEvaluation(job: Job, source: TaskSource, isComparison: boolean): CallPlan {
  const { repeat, maxCalls, datasetSize, evalDataset, budget } = job.options;
  const opening = openingCalls(job, source);
  const spare = isComparison ? COMPARISON_CALLS.spare : 0;
  const each = repeat * (isComparison ? COMPARISON_CALLS.perRule : CALLS_PER_RULE.survey + Number(repeat > 1));
  const capFor = (rules: number) => opening + spare + Math.ceil(rules * each);
  const tasks = source.golden?.length ?? datasetSize;
  if (!tasks) {
    const cap = maxCalls ?? BUDGETS[budget] * repeat;
    return { cap, least: capFor(1), capFor, rulesThatFit: () => Math.floor((cap - opening - spare) / each) };
  }
  const isJudged = source.golden?.some((task) => readerOf(task, job.options)) ?? true;
  const trials = tasks * repeat * (isComparison ? 2 : 1);
  const least = opening + (isJudged ? judgedCost(job.options)(trials) : trials);
  const reruns = isComparison ? 2 * RERUNS * (source.golden ?? []).filter(({ mustPass }) => mustPass).length : 0;
  const forRows = Math.ceil((1 + ROOM.share) * least) + reruns + 2 * spare + ROOM.calls;
  const cap = maxCalls ?? forRows + (source.storedIn ? BUDGETS[budget] * repeat : 0);
  if (evalDataset || datasetSize) return { cap, least, capFor, rulesThatFit: () => Number.POSITIVE_INFINITY };
  // Every task is run, also those that are written for the rules without a row.
  const trialsOfARule = isComparison ? 2 * TASKS_OF_A_RULE.edited : TASKS_OF_A_RULE.usual;
  const eachFurther = CALLS_PER_TRIAL * trialsOfARule * repeat;
  return {
    cap,
    least,
    capFor: (rules) => least + spare + Math.ceil(rules * eachFurther),
    rulesThatFit: (_, withRows) => withRows + Math.floor(Math.max(0, cap - least - spare) / eachFurther),
  };
}
