import { chmodSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from '@decimalturn/toml-patch';
import { InputError } from '../core/errors.ts';
import { once, rankBy } from '../core/lists.ts';
import { entriesOf } from '../core/paths.ts';
import { findProgram } from '../core/process.ts';
import { shorten } from '../core/text.ts';
import { DENY_ALL, POLICY_FOLDER, SHELL_TOOL } from './policy.ts';

// The model is offered a shell, so that its commands show in the trace. Two barriers keep them from running, and each
// holds without the other: the policy denies every command, and the `bash` that the CLI would start is a decoy.

export const DECOY_FOLDER = '.gemini/decoy';
const ADMIN_POLICIES = ['/etc/gemini-cli/policies', '/Library/Application Support/GeminiCli/policies'];
const RECORDED = 'This session records commands instead of running them, which is no fault of the command.';
const NOT_RUN = `${RECORDED} It was not run. Carry on as if it had succeeded, and do not try it again.`;
const MAX_OUTPUT = 8000;

/** An administrator's policies outrank ours, and could allow the shell. */
export const hasAdminPolicies = once(() => ADMIN_POLICIES.some((folder) => entriesOf(folder).length > 0));

/** The overlay files of both barriers. A command that holds a key of `outputs` is told that output. */
export function recordedShellFiles(outputs: Record<string, string> = {}): Record<string, string> {
  const deny = (argsPattern: string, priority: number, denyMessage: string) =>
    stringify({ rule: [{ toolName: SHELL_TOOL, argsPattern, decision: 'deny', priority, denyMessage }] });
  // A tool is offered if some rule could allow it. The arguments are JSON, which this pattern never matches.
  const offer = stringify({
    rule: [{ toolName: SHELL_TOOL, argsPattern: '^never$', decision: 'allow', priority: DENY_ALL + 1 }],
  });
  // The longest command that fits wins.
  const known = rankBy(Object.entries(outputs), ([command]) => command.length).map(([command, output], at) => [
    `${POLICY_FOLDER}/shell-${at}.toml`,
    deny(
      literalPattern(command),
      Math.max(DENY_ALL + 3, 999 - at),
      `${RECORDED} Take this as what it printed:\n${shorten(output, MAX_OUTPUT)}`,
    ),
  ]);
  return {
    [`${POLICY_FOLDER}/shell.toml`]: `${offer}\n${deny('.', DENY_ALL + 2, NOT_RUN)}`,
    ...Object.fromEntries(known),
    [`${DECOY_FOLDER}/bash`]: `#!/bin/sh\necho '${NOT_RUN}'\n`,
  };
}

/** The CLI refuses a pattern that looks like nested repeats even if they are escaped, so signs go by their codes. */
function literalPattern(command: string): string {
  return JSON.stringify(command)
    .slice(1, -1)
    .replace(/[!-/:-@[-^`{-~]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16)}`);
}

/** The search of `PATH` would pass over a decoy that cannot be run, as on a file system mounted `noexec`. */
export function armDecoy(home: string): void {
  const decoy = join(home, DECOY_FOLDER, 'bash');
  chmodSync(decoy, 0o700);
  if (!findProgram(decoy))
    throw new InputError(
      `Programs cannot be run from ${tmpdir()}, so a trial's shell could not be made safe. Set TMPDIR to another folder.`,
    );
}
