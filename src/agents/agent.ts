import type { Turn } from '../core/task.ts';
import type { CallResult } from '../core/transcript.ts';
import type { ToolAccess } from '../core/trial.ts';
import { hasAdminPolicies } from '../gemini/recorded-shell.ts';
import type { Staging } from '../targets/target.ts';

/** Far above any model's longest answer. */
export const MAX_AGENT_OUTPUT = 8_000_000;

export interface TrialSetup extends Staging {
  tools: ToolAccess;
  trace: boolean;
  /** Earlier turns of the chat. */
  history?: Turn[];
  /** What the model is told that a command printed, by the command. */
  shellOutput?: Record<string, string>;
}

/** A helper's prompt, or a trial. */
export type AgentRequest = { model: string; maxTurns?: number } & ({ prompt: string } | { trial: TrialSetup });

export interface Agent {
  /** What the user should know before it runs. */
  notices: string[];
  /** Whether it can put earlier turns before a prompt. */
  canReplay(): Promise<boolean>;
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

/** What a trial may do. Only a task that is `aboutAction` gets a shell, or edits without `--allow-edits`. */
export function toolAccess(
  { approvalMode, allowEdits, allowTools, agentCommand }: AgentOptions,
  aboutAction = false,
): ToolAccess {
  const mode = allowEdits ? 'default' : approvalMode;
  const acts = aboutAction && mode === 'default' && !agentCommand;
  return { mode, edit: allowEdits || acts, shell: acts && !hasAdminPolicies(), extra: allowTools };
}
