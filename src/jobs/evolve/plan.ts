import type { Engine } from '../../engines/engine.ts';
import { ENGINES } from '../../engines/registry.ts';
import { shrink } from '../../engines/shrink.ts';
import { LOOKS, SHRINK_LOOK } from '../../gates/holdout.ts';
import { RERUNS } from '../../gates/must-pass.ts';
import type { Options } from '../options.ts';
import { BUDGETS } from '../options.ts';
import type { CallPlan } from '../prepare/call-plan.ts';
import { CALLS_PER_RULE, judgedCost, openingCalls } from '../prepare/call-plan.ts';
import type { TaskSource } from '../prepare/task-source.ts';
import type { Job } from '../run.ts';

/** How the calls of `evolve` are shared out. Those of the proof are set aside first. */
export interface Plan extends CallPlan {
  /** The calls that each stage must leave to the later ones, when so many tasks cover the tested rules once. */
  after(stage: 'survey' | 'search' | 'holdout' | 'recheck', coveringTasks: number): number;
}

/** Enough for a few broken rules. The search gets whatever else the survey leaves. */
const SEARCH_CALLS = { least: 5, share: 0.1 };
/** At most this share of the cap is set aside for the holdout. Under a small cap, it gets fewer looks. */
const HOLDOUT_SHARE = 0.25;
/** The audit, tying the holdout's rows to their rules, and writing more. */
const PROOF_HELPER_CALLS = 3;
export const TRIALS_WITHOUT_FILE = 12;

export function engineFor({ goal, engine }: Options): Engine {
  return goal === 'shrink' ? shrink : (ENGINES.find(({ name }) => name === engine) as Engine);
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
