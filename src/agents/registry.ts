import type { Target } from '../targets/target.ts';
import type { Agent, AgentKind, AgentOptions } from './agent.ts';
import { commandAgent } from './command-agent.ts';
import { geminiAgent } from './gemini/runner.ts';

const AGENTS: AgentKind[] = [commandAgent, geminiAgent];

export function createAgent(target: Target, options: AgentOptions): Agent {
  return kindFor(options).create(target, options);
}

export function tracesCalls(options: AgentOptions): boolean {
  return kindFor(options).traces;
}

export function needsCanary(options: AgentOptions): boolean {
  return kindFor(options).needsCanary;
}

function kindFor(options: AgentOptions): AgentKind {
  return AGENTS.find((kind) => kind.chosenBy(options)) ?? geminiAgent;
}
