import type { Random } from '../core/random.ts';
import type { Task } from '../core/task.ts';
import type { Evaluate, Trial } from '../scoring/trial.ts';
import type { Proposer } from './proposer.ts';

export interface Candidate {
  text: string;
  /** Why it differs from its parents. */
  reason: string;
  /** None for the seed; several for a merge. */
  parents: Candidate[];
  /** Its trials on the val tasks, once it has had them. */
  val?: Trial[];
}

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
  evaluate: Evaluate;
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

/** A candidate and all that it descends from, oldest first. */
export function lineage(candidate: Candidate): Candidate[] {
  const line = new Set<Candidate>();
  const visit = (one: Candidate) => {
    if (line.has(one)) return;
    for (const parent of one.parents) visit(parent);
    line.add(one);
  };
  visit(candidate);
  return [...line];
}
