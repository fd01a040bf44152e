import type { Target } from '../targets/target.ts';
import type { Agent, AgentKind, AgentOptions } from './agent.ts';
import { commandAgent } from './command-agent.ts';
import { geminiAgent } from './gemini/runner.ts';

const AGENTS: AgentKind[] = [commandAgent, geminiAgent];

export function createAgent(target: Target, options: AgentOptions): Agent {
  return (AGENTS.find((kind) => kind.chosenBy(options)) ?? geminiAgent).create(target, options);
}
