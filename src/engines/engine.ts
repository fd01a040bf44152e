import type { Budget } from '../calls/budget.ts';
import type { Ask } from '../calls/helpers.ts';
import type { Random } from '../core/random.ts';
import type { Rule } from '../core/rule.ts';
import type { Task } from '../core/task.ts';
import type { Evaluator, GradedTrial } from '../grading/graded.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { blocksChanged } from './merge.ts';
import type { RewriteOrder, TextGuide } from './rewrite-prompt.ts';
import { rewritePrompt } from './rewrite-prompt.ts';
import type { Rewrite } from './rewrite-reply.ts';
import { readRewrite } from './rewrite-reply.ts';

/** One change to the text, with the rules that it is for. */
export interface Change {
  rules: string[];
  why: string;
  removed: string[];
  added: string[];
  /** Why it is not in the result, if it is not. */
  leftOut?: string;
}

export interface Candidate {
  text: string;
  /** The broken rules that it claims to mend. The proof tests these. */
  mended: string[];
  changes: Change[];
}

export interface EngineOptions {
  generations: number;
  population: number;
}

/** All that an engine gets: never the holdout, the file system or the console. */
export interface Search {
  original: string;
  /** The rules that were surveyed, and the survey's trials. */
  rules: Rule[];
  surveyed: GradedTrial[];
  /** Every listed rule, tested or not. */
  allRules: Rule[];
  /** Paths and commands of the text that the project no longer has. */
  deadFacts: string[];
  /** The train and val tasks. */
  tasks: Task[];
  /** One call. Undefined if the reply is of no use or changes nothing. */
  propose(order: RewriteOrder): Promise<Rewrite | undefined>;
  /** Why a text fails the static gates, if it does. Such a text gets no trial. */
  objection(text: string): string | undefined;
  /** The most bytes that the text may have. */
  allowance: number;
  evaluator: Evaluator;
  budget: Budget;
  random: Random;
  options: EngineOptions;
  onProgress(text: string): void;
}

export interface SearchResult {
  /** Best first. Only one of them will meet the holdout. */
  finalists: Candidate[];
  /** Changes that came to nothing. */
  tried: Change[];
  /** Rounds or generations. */
  steps: number;
}

export interface Engine {
  name: string;
  /** For an engine whose own options bound it; any other is bound by the budget. `cost` gives the calls of some trials. */
  mostCalls?(options: EngineOptions, cost: (trials: number) => number): number;
  /** When its budget is spent, it returns what it has. */
  search(search: Search): Promise<SearchResult>;
}

/** The broken rules that a rewrite of the target can mend: not those that stand in an imported file. */
export function mendableRules(rules: Rule[], trials: GradedTrial[]): Rule[] {
  return rules.filter(({ text, passage }) => !passage?.importPath && isBroken(tally(text, trials)));
}

export function changeOf(rules: string[], before: string, { text, why = '' }: Rewrite, leftOut?: string): Change {
  return { rules, why, ...blocksChanged(before, text), leftOut };
}

export function proposer(ask: Ask, guide: TextGuide): Search['propose'] {
  return async (order) => {
    const rewrite = await ask(order.role, rewritePrompt(order, guide), (reply) => readRewrite(reply, order.text));
    return rewrite?.text === order.text ? undefined : rewrite;
  };
}
