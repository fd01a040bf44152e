import { MOST_READING_CALLS } from '../../chats/read-chats.ts';
import { InputError } from '../../core/errors.ts';
import { count, grouped } from '../../core/text.ts';
import type { Engine } from '../../engines/engine.ts';
import { ENGINES } from '../../engines/registry.ts';
import { shrink } from '../../engines/shrink.ts';
import { LOOKS, SHRINK_LOOK } from '../../gates/holdout.ts';
import { RERUNS } from '../../gates/must-pass.ts';
import { ANSWERS_PER_CALL } from '../../grading/method.ts';
import { TASKS_PER_CALL } from '../../tasks/synthetic.ts';
import type { Options } from '../options.ts';
import { BUDGETS } from '../options.ts';
import type { TaskSource } from '../prepare/task-source.ts';
import type { Job } from '../run.ts';

/** How the calls of `evolve` are shared out. Those of the proof are set aside first. */
export interface Plan {
  cap: number;
  /** The smallest cap that can reach a verdict. */
  least: number;
  /** The calls that each stage must leave to the later ones, when so many tasks cover the tested rules once. */
  after(stage: 'survey' | 'search' | 'holdout' | 'recheck', coveringTasks: number): number;
  rulesThatFit(rulesPerTask: number, rulesWithRows: number): number;
  /** The cap under which so many rules would fit. */
  capFor(rules: number): number;
}

/** What one rule takes, on average, with the follow-ups of doubtful ones and the judge's calls. */
export const CALLS_PER_RULE = { survey: 3.5, recheck: 2.3, screen: 1.3 };
/** Enough for a few broken rules. The search gets whatever else the survey leaves. */
const SEARCH_CALLS = { least: 5, share: 0.1 };
/** Under a tight cap, the holdout's later looks give way. */
const HOLDOUT_SHARE = 0.25;
/** The audit, tying the holdout's rows to their rules, and writing more. */
const PROOF_HELPER_CALLS = 3;
export const TRIALS_WITHOUT_FILE = 12;

export function engineFor({ goal, engine }: Options): Engine {
  return goal === 'shrink' ? shrink : (ENGINES.find(({ name }) => name === engine) as Engine);
}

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

export function makePlan(job: Job, source: TaskSource): Plan {
  const { options } = job;
  const cost = judgedCost(options);
  const isShrink = options.goal === 'shrink';
  const engineCalls = engineFor(options).mostCalls?.(options, cost);
  const cap = options.maxCalls ?? (engineCalls === undefined ? BUDGETS[options.budget] : BUDGETS.light + engineCalls);
  const mustPass = (source.golden ?? []).filter((task) => task.mustPass).length;

  const looks = LOOKS.map(({ pairs }, at) => cost(2 * pairs) + at);
  const holdoutUnder = (limit: number) =>
    isShrink
      ? cost(2 * SHRINK_LOOK.pairs) + 1
      : (looks.findLast((calls) => calls <= limit * HOLDOUT_SHARE) ?? looks[0] ?? 0);
  const searchUnder = (limit: number) =>
    isShrink
      ? SEARCH_CALLS.least
      : Math.max(
          SEARCH_CALLS.least,
          Math.min(engineCalls ?? 0, limit - BUDGETS.light),
          Math.round(limit * SEARCH_CALLS.share),
        );
  const closing = (mustPass && cost(mustPass) + cost(2 * RERUNS)) + (isShrink ? cost(TRIALS_WITHOUT_FILE) : 0);
  const fixedUnder = (limit: number) =>
    openingCalls(job, source) + searchUnder(limit) + PROOF_HELPER_CALLS + holdoutUnder(limit) + closing;
  // A shrunk text is rechecked by the holdout's own trials.
  const [searchEach, recheckEach] = isShrink ? [CALLS_PER_RULE.screen, 0] : [0, CALLS_PER_RULE.recheck];
  const each = CALLS_PER_RULE.survey + searchEach + recheckEach;
  const capFor = (rules: number) => {
    let limit = 1;
    while (limit - fixedUnder(limit) < rules * each) limit++;
    return limit;
  };

  return {
    cap,
    least: capFor(1),
    capFor,
    rulesThatFit: (rulesPerTask) => Math.max(1, Math.floor(((cap - fixedUnder(cap)) / each) * rulesPerTask)),
    after(stage, tasks) {
      const afterHoldout = closing + Math.ceil(recheckEach * tasks);
      const afterSearch = afterHoldout + PROOF_HELPER_CALLS + holdoutUnder(cap);
      const afterSurvey = afterSearch + SEARCH_CALLS.least + Math.ceil(searchEach * tasks);
      return { recheck: closing, holdout: afterHoldout, search: afterSearch, survey: afterSurvey }[stage];
    },
  };
}

export function refuseSmallCap({ cap, least }: Pick<Plan, 'cap' | 'least'>): void {
  if (cap >= least) return;
  throw new InputError(
    `A cap of ${count(cap, 'call')} is too small to reach a verdict. The least that would do is ${grouped(least)}: use --max-calls ${least} or more.`,
  );
}
