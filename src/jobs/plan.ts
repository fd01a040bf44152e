import { InputError } from '../core/errors.ts';
import type { Split, Task } from '../core/task.ts';
import { count, grouped } from '../core/text.ts';
import { type Engine, FIRST_LOOK } from '../engines/engine.ts';
import { ENGINES } from '../engines/registry.ts';
import { shrink } from '../engines/shrink.ts';
import { LOOKS, MIN_HOLDOUT_TASKS, SHRINK_LOOK } from '../gates/holdout.ts';
import { RERUNS } from '../gates/must-pass.ts';
import { callsFor, isJudged } from '../grading/grader.ts';
import { sizesOf, splitSizes, splitTasks } from '../tasks/split.ts';
import { BUDGETS, type Options } from './options.ts';
import type { Job } from './run.ts';
import { expectedTasks, sourcingCalls, type TaskSource } from './task-source.ts';

/** How the calls are shared out. The holdout's part is set aside first. */
export interface Plan {
  cap: number;
  /** The smallest cap that can reach a verdict. */
  least: number;
  /** The totals of calls at which the search, and then the audit, must have ended. */
  searchUntil: number;
  auditUntil: number;
}

/** An audit, a repair and a second audit. */
const AUDIT_CALLS = 3;
/** Under a tight cap, the holdout's later looks give way to the search. */
const HOLDOUT_SHARE = 0.45;
const RETRY_MARGIN = 1.05;

export function engineFor({ goal, engine }: Options): Engine {
  return goal === 'shrink' ? shrink : (ENGINES.find(({ name }) => name === engine) as Engine);
}

export function expectedSizes(job: Job, source: TaskSource): Record<Split, number> {
  return source.golden ? sizesOf(splitTasks(source.golden)) : splitSizes(expectedTasks(source, job));
}

/** Until the tasks are known, every generated row is taken to need the judge. */
export function costOfTrials({ options }: Job, tasks: Task[] | undefined): (trials: number) => number {
  const judged = tasks ? tasks.some((task) => isJudged(task, options)) : options.llmJudge !== false;
  return (trials) => callsFor(trials, judged ? trials : 0);
}

export function makePlan(job: Job, source: TaskSource, tasks = source.golden): Plan {
  const { options } = job;
  const engine = engineFor(options);
  const cost = costOfTrials(job, tasks);
  const sizes = { ...expectedSizes(job, source), cost };
  const isSynthetic = options.evalSource === 'synthetic';
  const firstLook = cost(Math.min(sizes.train, FIRST_LOOK));
  const opening = Number(Boolean(options.agentCommand)) + sourcingCalls(source, job) + firstLook;

  const mustPass = (tasks ?? []).filter((task) => task.mustPass).length;
  const looks = options.goal === 'shrink' ? [SHRINK_LOOK.pairs] : LOOKS.map(({ pairs }) => pairs);
  const fixed = Number(isSynthetic || options.goal === 'shrink') + (mustPass && cost(mustPass) + cost(2 * RERUNS));
  const holdouts = looks.map((pairs) => fixed + cost(2 * pairs));
  const [shortest = 0, longest = 0] = [holdouts[0], holdouts.at(-1)];

  const least = opening + engine.leastCalls(sizes) + AUDIT_CALLS + shortest;
  const ownBound = engine.mostCalls?.(sizes, options);
  const harderTasks = isSynthetic ? 1 + firstLook : 0;
  const most = ownBound === undefined ? undefined : opening + harderTasks + ownBound + 2 * AUDIT_CALLS + longest;
  const cap = options.maxCalls ?? (most ? Math.ceil(most * RETRY_MARGIN) : BUDGETS[options.budget]);

  const fits = (holdout: number) =>
    (most !== undefined && cap >= most) || (holdout <= cap * HOLDOUT_SHARE && cap - least >= holdout - shortest);
  const auditUntil = cap - (holdouts.findLast(fits) ?? shortest);
  const audits = cap - least > 4 * AUDIT_CALLS ? 2 : 1;
  return { cap, least, auditUntil, searchUntil: auditUntil - audits * AUDIT_CALLS };
}

export function refuseSmallCap({ cap, least }: Pick<Plan, 'cap' | 'least'>): void {
  if (cap >= least) return;
  throw new InputError(
    `A cap of ${count(cap, 'call')} is too small to reach a verdict. The least that would do is ${grouped(least)}: use --max-calls ${least} or more.`,
  );
}

export function tooFewTasks({ train, val, holdout }: Record<Split, number>): string | undefined {
  if (train && val && holdout >= MIN_HOLDOUT_TASKS) return undefined;
  return `Too few tasks for a holdout: train=${train} val=${val} holdout=${holdout}. It takes at least 5 distinct tasks, ${MIN_HOLDOUT_TASKS} of them holdout, and 20 or more give a fair chance of proof. Add tasks, or raise --dataset-size.`;
}

export function describeTasks(job: Job, source: TaskSource): string {
  const { evalSource, evalDataset, models, agentCommand } = job.options;
  const tasks = `${count(expectedTasks(source, job), `${evalSource} task`)}${evalDataset ? ` from ${evalDataset}` : ''}`;
  return `${tasks}, answered by ${agentCommand ?? models.trial}`;
}
