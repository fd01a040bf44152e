/** What the user asked of `evolve`, `evolve-all`, `eval` or a trigger. What they left out is unset. */
export interface Flags {
  output?: string;
  evalSource?: 'synthetic' | 'session' | 'golden';
  evalDataset?: string;
  want?: string[];
  saveTasks?: boolean;
  maxRequests?: number;
  datasetSize?: number;
  llmJudge?: boolean;
  captureTrace?: boolean;
  deployMode?: boolean;
  mcp?: boolean;
  model?: string;
  approvalMode?: 'plan' | 'default';
  allowTool?: string[];
  allowEdits?: boolean;
  agentCommand?: string;
  concurrency?: number;
  timeout?: number;
  maxCalls?: number;
  seed?: number;
  json?: boolean;
  apply?: boolean;
  dryRun?: boolean;
  goal?: 'improve' | 'shrink';
  engine?: string;
  gepaBudget?: 'light' | 'medium' | 'heavy';
  reflectionModel?: string;
  generations?: number;
  population?: number;
  maxSize?: number;
  maxGrowth?: number;
  minImprovement?: number;
  maxLoss?: number;
  resume?: string | true;
  against?: string;
  repeat?: number;
  minScore?: number;
  markdown?: string;
  type?: string;
}

export const DEFAULTS = {
  output: 'output',
  concurrency: 8,
  timeout: 300,
  generations: 5,
  population: 4,
  maxGrowth: 20,
  minImprovement: 2,
  maxLoss: 5,
};
