import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { globSync } from 'tinyglobby';
import { MAX_AGENT_OUTPUT } from '../../agents/agent.ts';
import { isFile, isWithin, realPath } from '../../core/paths.ts';
import type { ProcessResult } from '../../core/process.ts';
import { describeEnd, runShell, succeeded } from '../../core/process.ts';
import { makeScratch } from '../../core/scratch.ts';
import type { Check } from '../../core/task.ts';
import { workspacePathProblem } from '../../core/task.ts';
import { oneLine, shorten } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import { type CheckType, shown } from './check-type.ts';

const COMMAND_SECONDS = 120;
const START_SECONDS = 3;
/** A list of what may pass, since no list of key names is complete. */
const HARMLESS_VARIABLE = /^(?:PATH|LANG|LC_\w+|TZ|TERM|USER|LOGNAME|SHELL|JAVA_HOME|GOROOT|RUSTUP_HOME|VIRTUAL_ENV)$/;

export const workspaceChecks: CheckType[] = [
  {
    name: 'file-exists',
    value: 'text',
    looksAt: 'workspace',
    claim: ({ value }) => `leave a file at ${value}`,
    problem: ({ value = '' }) => workspacePathProblem(value),
    inspect: async ({ value = '' }, workspace) => ({ passed: filesAt(workspace, value).length > 0 }),
  },
  {
    name: 'file-contains',
    value: 'text',
    looksAt: 'workspace',
    claim: (check) => `leave ${check.path} containing ${shown(check)}`,
    problem: ({ path }) => (path ? workspacePathProblem(path) : 'it needs a "path"'),
    async inspect({ value = '', path = '' }, workspace) {
      const files = filesAt(workspace, path).filter(isFile);
      if (!files.length) return { passed: false, foundNothing: true, detail: 'There is no such file.' };
      const found = files.find((file) => readFileSync(file).includes(value) || textOf(file).includes(value));
      return { passed: found !== undefined, detail: found && `It is in ${relative(workspace, found)}.` };
    },
  },
  {
    name: 'command',
    value: 'text',
    looksAt: 'workspace',
    claim: ({ value }) => `make \`${value}\` succeed`,
    async inspect(check, workspace) {
      const result = await runCheckCommand(check, workspace);
      const output = shorten(`${result.stdout}\n${result.stderr}`.replaceAll(workspace, '.').trim(), 2000);
      return { passed: succeeded(result), detail: `It ${describeEnd(result)}.${output && `\n${output}`}` };
    },
  },
];

/** What the shell said, if it could not start the command's program. */
export async function startProblem(check: Check, workspace: string): Promise<string | undefined> {
  const { exitCode, stderr } = await runCheckCommand({ ...check, timeout: START_SECONDS }, workspace);
  const cannotStart = exitCode === 126 || (exitCode === 127 && stderr.includes('not found'));
  return cannotStart ? oneLine(stderr.replaceAll(workspace, '.')) : undefined;
}

async function runCheckCommand({ value = '', timeout = COMMAND_SECONDS }: Check, cwd: string): Promise<ProcessResult> {
  const home = makeScratch();
  const harmless = Object.entries(process.env).filter(([name]) => HARMLESS_VARIABLE.test(name));
  const env = { ...Object.fromEntries(harmless), HOME: home.path, TMPDIR: home.path, CI: 'true', NO_COLOR: '1' };
  return runShell(value, { cwd, env, timeoutMs: timeout * 1000, maxOutputBytes: MAX_AGENT_OUTPUT }).finally(
    home.remove,
  );
}

/** What a path or a glob names in the workspace. A name such as `[id].ts` is first taken as it stands. */
function filesAt(workspace: string, path: string): string[] {
  const options = { cwd: workspace, dot: true, absolute: true, followSymbolicLinks: false, expandDirectories: false };
  const files = existsSync(join(workspace, path)) ? [join(workspace, path)] : globSync(path, options);
  return files.filter((file) => isWithin(workspace, realPath(file)));
}
