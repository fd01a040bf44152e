import type { Staging, Target } from '../targets/target.ts';

export type HelperRole = 'dataset' | 'rubric' | 'mutate' | 'crossover' | 'reflect' | 'judge' | 'audit' | 'doctor';
export type Role = HelperRole | 'trial' | 'holdout' | 'canary';

/** Far above any model's longest answer. */
export const MAX_AGENT_OUTPUT = 8_000_000;

export interface Finding {
  passed: boolean;
  /** There was nothing to look at, so the check fails with or without `not-`. */
  foundNothing?: boolean;
  detail?: string;
}

export interface TrialSetup extends Staging {
  trace: boolean;
  /** Looks at the workspace before it is cleared for the next trial. */
  inspect?(workspace: string): Promise<Record<number, Finding>>;
}

export type AgentRequest = { role: Role; model: string } & ({ prompt: string } | { trial: TrialSetup });

export interface ToolCall {
  name: string;
  args: Record<string, unknown>;
  status: 'success' | 'error' | 'unfinished';
  output: string;
}

export interface Transcript {
  answer: string;
  /** Anything but `done` is the task's own failure. */
  stop: 'done' | 'turn-limit' | 'blocked' | 'loop' | 'endless';
  /** The models that answered. */
  models: string[];
  requests: number;
  tokens: number;
  /** The agent met a rate limit and waited it out. */
  throttled?: boolean;
  trace?: { tools: ToolCall[]; skills: string[] };
  /** What the agent changed in its workspace. */
  diff?: string;
  /** What `inspect` found, by the position of the check. */
  findings?: Record<number, Finding>;
}

/** A failure of the service. It is never a score. */
export interface Fault {
  cause: 'rate-limit' | 'service' | 'timeout' | 'quota' | 'auth' | 'model' | 'setup';
  message: string;
  requests: number;
  retryAfterMs?: number;
}

export type Outcome = { transcript: Transcript } | { fault: Fault };

export interface Agent {
  /** What the user should know before it runs. */
  notices: string[];
  run(request: AgentRequest, signal: AbortSignal): Promise<Outcome>;
  close(): void;
}

export interface AgentOptions {
  approvalMode: 'plan' | 'default';
  allowTools: string[];
  allowEdits: boolean;
  mcp: boolean;
  timeoutSeconds: number;
  agentCommand?: string;
  /** Both are kept out of the workspace: they hold the expected answers and the other text. */
  evalDataset?: string;
  against?: string;
}

export interface AgentKind {
  /** Whether its transcripts can hold tool calls. */
  traces: boolean;
  /** Whether a canary must show that it reads the staged file. */
  needsCanary: boolean;
  chosenBy(options: AgentOptions): boolean;
  create(target: Target, options: AgentOptions): Agent;
}
