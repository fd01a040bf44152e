import { MOST_READING_CALLS } from '../../chats/read-chats.ts';
import { InputError } from '../../core/errors.ts';
import { count, grouped } from '../../core/text.ts';
import { ANSWERS_PER_CALL } from '../../grading/method.ts';
import { TASKS_PER_CALL } from '../../tasks/synthetic.ts';
import type { Options } from '../options.ts';
import type { Job } from '../run.ts';
import { UNTESTED } from './choose-rules.ts';
import type { TaskSource } from './task-source.ts';
import type { TestSet } from './test-set.ts';

/** What a cap on calls pays for, in `eval` and `evolve` alike. */
export interface CallPlan {
  cap: number;
  /** The smallest cap that can reach a verdict. */
  least: number;
  rulesThatFit(rulesPerTask: number, rulesWithRows: number): number;
  /** The cap under which so many rules would fit. */
  capFor(rules: number): number;
}

/** What one rule takes, on average, with the follow-ups of doubtful ones and the judge's calls. */
export const CALLS_PER_RULE = { survey: 3.5, recheck: 2.3, screen: 1.3 };

/** The calls that so many trials cost if the judge reads them all. */
export function judgedCost({ llmJudge }: Options): (trials: number) => number {
  return (trials) => trials + (llmJudge === false ? 0 : Math.ceil(trials / ANSWERS_PER_CALL));
}

/** The calls before the first trial: a canary, the rules and the tasks. */
export function openingCalls({ options }: Job, { requests }: TaskSource): number {
  const { agentCommand, evalDataset, datasetSize = 2 * TASKS_PER_CALL } = options;
  const writing = evalDataset && !options.wishes.length ? 0 : Math.ceil(datasetSize / TASKS_PER_CALL) + 1;
  return Number(Boolean(agentCommand)) + 1 + writing + (requests ? MOST_READING_CALLS / 2 : 0);
}

export function refuseSmallCap({ cap, least }: CallPlan): void {
  if (cap >= least) return;
  throw new InputError(
    `A cap of ${count(cap, 'call')} is too small to reach a verdict. The least that would do is ${grouped(least)}: use --max-calls ${least} or more.`,
  );
}

/** What would get the other rules tested. */
export function adviceOnUntested({ tested, untested }: TestSet, plan: CallPlan): string[] {
  const waiting = (reason: string) => [...untested.values()].filter((one) => one === reason).length;
  const [forCalls, forActions] = [waiting(UNTESTED.noCalls), waiting(UNTESTED.action)];
  return [
    ...(forCalls
      ? [`--max-calls ${plan.capFor(tested.length + forCalls)} would test ${count(forCalls, 'more rule')}.`]
      : []),
    ...(forActions ? [`--approval-mode default would test ${count(forActions, 'more rule')}, about actions.`] : []),
  ];
}
