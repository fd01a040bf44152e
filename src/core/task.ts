export type Split = 'train' | 'val' | 'holdout';

export interface Check {
  /** A registered type, or one with `not-` in front. */
  type: string;
  value?: string;
  /** The row gave a list, which `value` holds as JSON. */
  isList?: true;
  /** For `file-contains`. */
  path?: string;
  /** For `tool-used`: a regex on the call's arguments. */
  args?: string;
  /** For `command`, in seconds. */
  timeout?: number;
}

export interface Turn {
  role: 'user' | 'assistant';
  content: string;
}

export interface Task {
  /** A hash of what the agent is given. It merges duplicates and orders the split. */
  key: string;
  id?: string;
  input: string;
  /** The chat before the input. */
  history?: Turn[];
  /** Tasks of one chat stay on one side of the split. */
  chat?: string;
  expected?: string;
  checks: Check[];
  /** The rules that it tests. */
  rules: string[];
  /** For a row that names no rule: the rule behind each thing that it expects, by `expectationKey`. */
  ruleOf?: Record<string, string>;
  source: string;
  split?: Split;
  /** An earlier search has seen it, so it can never be holdout. */
  wasSeen?: boolean;
  mustPass: boolean;
  /** What a command prints: each `!{…}` of a custom command, or one that the agent calls. */
  shell?: Record<string, string>;
  /** Files laid into the trial's workspace. */
  files?: Record<string, string>;
  shouldActivate?: boolean;
}

/** The same for the same check, or the same expected behaviour, in whichever row it stands. */
export function expectationKey(expected: Check | string): string {
  return JSON.stringify(
    typeof expected === 'string' ? expected : [expected.type, expected.value, expected.path, expected.args],
  );
}

export function isGenerated(task: Task): boolean {
  return task.source === 'synthetic' || task.source === 'session';
}

/** Everything that a row gives the agent, for a helper or a person to read. */
export function describeTask({ input, history = [], shell = {}, files = {} }: Task): string {
  return [
    ...history.map(({ role, content }) => `Earlier, the ${role === 'user' ? 'user' : 'agent'}: ${content}`),
    history.length ? `Now, the user: ${input}` : input,
    ...Object.entries(shell).map(([command, output]) => `Output of \`${command}\`:\n${output}`),
    ...Object.entries(files).map(([path, content]) => `File ${path}:\n${content}`),
  ].join('\n\n');
}

/** Why a row may not name this path in its workspace, if it may not. */
export function workspacePathProblem(path: string): string | undefined {
  const parts = path.toLowerCase().split(/[\\/]/);
  if (/^(?:[\\/~]|[a-z]:)/i.test(path) || parts.includes('..') || path.includes('\0')) {
    return `the path "${path}" leaves the workspace; use a relative one without ".."`;
  }
  return ['', '.'].includes(parts.at(-1) ?? '') ? `the path "${path}" does not name a file` : undefined;
}
