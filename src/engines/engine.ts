import type { Random } from '../core/random.ts';
import type { Task } from '../core/task.ts';
import type { TrialRequest } from '../core/trial.ts';
import type { GradedTrial } from '../grading/graded.ts';
import type { Candidate } from './candidate.ts';
import type { Proposer } from './proposer.ts';

export interface EngineOptions {
  generations: number;
  population: number;
}

/** All that an engine gets: never the holdout, the file system or the console. */
export interface Search {
  seed: Candidate;
  train: Task[];
  val: Task[];
  proposer: Proposer;
  /** A trial that was made before is not made again, unless `fresh` asks for it. */
  evaluate(requests: TrialRequest[], options?: { fresh?: boolean }): Promise<(GradedTrial | undefined)[]>;
  random: Random;
  options: EngineOptions;
  /** The calls that one trial of each task costs. */
  cost(tasks: Task[]): number;
  /** The calls that are left for the search. */
  remaining(): number;
}

/** Where the search stands after one step. */
export interface Standing {
  /** Candidates that are worth the holdout, best first. */
  finalists: Candidate[];
  summary: string;
}

export interface SearchSizes {
  train: number;
  val: number;
  /** The calls that a number of trials can cost at most. */
  cost(trials: number): number;
}

export interface Engine {
  name: string;
  /** The calls of the shortest search that can end with a finalist. */
  leastCalls(sizes: SearchSizes): number;
  /** For an engine whose own options bound it; any other is bound by the budget. */
  mostCalls?(sizes: SearchSizes, options: EngineOptions): number;
  /** It may be cut off when the calls run out; its last standing then counts. */
  search(search: Search): AsyncIterable<Standing>;
}

/** How many train tasks the seed meets before any search. The engines get these trials for free. */
export const FIRST_LOOK = 16;
