import type { CallResult } from '../core/transcript.ts';
import type { ToolAccess } from '../core/trial.ts';
import type { Staging } from '../targets/target.ts';

/** Far above any model's longest answer. */
export const MAX_AGENT_OUTPUT = 8_000_000;

export interface TrialSetup extends Staging {
  tools: ToolAccess;
  trace: boolean;
}

/** A helper's prompt, or a trial. */
export type AgentRequest = { model: string } & ({ prompt: string } | { trial: TrialSetup });

export interface Agent {
  /** What the user should know before it runs. */
  notices: string[];
  run(request: AgentRequest, signal: AbortSignal): Promise<CallResult>;
}

export interface AgentOptions {
  approvalMode: 'plan' | 'default';
  allowTools: string[];
  allowEdits: boolean;
  mcp: boolean;
  timeoutSeconds: number;
  /** Another CLI answers. Our policy does not bind it, it gives no trace, and a canary must show what it reads. */
  agentCommand?: string;
  /** Both are kept out of the workspace: they hold the expected answers and the other text. */
  evalDataset?: string;
  against?: string;
}

export function toolAccess({ approvalMode, allowEdits, allowTools }: AgentOptions): ToolAccess {
  return { mode: allowEdits ? 'default' : approvalMode, edit: allowEdits, extra: allowTools };
}
