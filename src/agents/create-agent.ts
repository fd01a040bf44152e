import type { Target } from '../targets/target.ts';
import type { Agent, AgentOptions } from './agent.ts';
import { commandAgent } from './command-agent.ts';
import { geminiAgent } from './gemini-agent.ts';
import type { Workspace } from './workspace/workspace.ts';

export function createAgent(target: Target, options: AgentOptions, workspace: Workspace): Agent {
  return (options.agentCommand ? commandAgent : geminiAgent)(target, options, workspace);
}
