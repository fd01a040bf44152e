import type { AgentOptions } from '../agents/agent.ts';
import type { Models } from '../agents/helpers.ts';
import type { EngineOptions } from '../engines/engine.ts';
import type { ScoringOptions } from '../scoring/evaluator.ts';

export const BUDGETS = { light: 200, medium: 400, heavy: 1000 };

/** Everything that decides a run, with every default filled in. It is stored, so that a resumed run goes the same way. */
export interface Options extends AgentOptions, ScoringOptions, EngineOptions {
  engine: string;
  goal: 'improve' | 'shrink';
  budget: keyof typeof BUDGETS;
  maxCalls?: number;
  concurrency: number;
  models: Models;
  evalSource: 'synthetic' | 'session' | 'golden';
  datasetSize: number;
  maxBytes: number;
  /** In percent. */
  maxGrowth: number;
  minImprovement: number;
  /** In points. */
  maxLoss: number;
  output: string;
  apply: boolean;
  dryRun: boolean;
  /** Set by a trigger: the hash and size of the user's own last text, and this try's part of the 5%. */
  unattended?: { userHash: string; growthBase: number; share: number };
  /** For `eval`. */
  against?: string;
  repeat: number;
  minScore?: number;
}
