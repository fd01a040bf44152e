import { toolAccess } from '../agents/agent.ts';
import { turnsFor } from '../core/trial.ts';
import { toBlocks } from '../engines/blocks.ts';
import { listRuns } from '../runs/store.ts';
import type { Cost } from './events.ts';
import { CALLS_PER_RULE } from './prepare/call-plan.ts';
import type { Job } from './run.ts';

/** Mending a few rules and proving it, without the recheck. */
const MEND_AND_PROVE_CALLS = 52;
/** Each round of tool calls is one more request. An agent reads around in a project, and a skill is activated first. */
const REQUESTS_PER_TRIAL = { alone: 1, inProject: 1.8, skill: 1, acting: 1 };

/** Until the rules are listed, each list item or paragraph is taken for one. */
export function guessRules({ target, options }: Job): number {
  const blocks = toBlocks(target.expand?.(target.text) ?? target.text).filter(
    ({ body }) => !/^(?:#|---|```)/.test(body),
  );
  return Math.max(1, blocks.length + options.wishes.length);
}

export function costOfEvolving(job: Job, cap: number, rules: number): Cost {
  const { goal, wishes, engine } = job.options;
  const survey = 2 + Math.ceil(CALLS_PER_RULE.survey * (2 * wishes.length || rules));
  const whole = survey + MEND_AND_PROVE_CALLS + Math.ceil(CALLS_PER_RULE.recheck * rules);
  if (goal === 'shrink') return costWithin(job, cap, [0.85 * cap, 0.85 * cap]);
  return costWithin(job, cap, [survey, engine === 'ga' ? 0.6 * cap : whole]);
}

export function costWithin(job: Job, cap: number, likely: [number, number]): Cost {
  const { options } = job;
  const turns = options.agentCommand ? 1 : turnsFor(toolAccess(options, true));
  return {
    likelyCalls: [Math.round(Math.min(cap, likely[0])), Math.round(Math.min(cap, likely[1]))],
    mostCalls: cap,
    requestsPerCall: options.agentCommand ? 1 : (measuredRequestsPerCall(job) ?? assumedRequestsPerCall(job)),
    mostRequests: Math.min(options.maxRequests ?? Number.POSITIVE_INFINITY, cap * turns),
  };
}

function measuredRequestsPerCall({ target }: Job): number | undefined {
  const { calls = 0, requests } = listRuns(target.path).find(({ end }) => end?.requests && end.calls >= 10)?.end ?? {};
  return requests && requests / calls;
}

function assumedRequestsPerCall({ target, options }: Job): number {
  const { alone, inProject, skill, acting } = REQUESTS_PER_TRIAL;
  return (
    (target.place.root ? inProject : alone) +
    (target.skillName ? skill : 0) +
    (toolAccess(options, true).edit ? acting : 0)
  );
}
