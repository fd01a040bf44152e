import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, realPath } from '../../core/paths.ts';
import { describeEnd, runShell, succeeded } from '../../core/process.ts';
import { makeScratch } from '../../core/scratch.ts';
import { workspacePathProblem } from '../../core/task.ts';
import { shorten } from '../../core/text.ts';
import { textOf } from '../../targets/imports.ts';
import { type CheckType, shown } from './check-type.ts';

const COMMAND_SECONDS = 120;
/** A list of what may pass, since no list of key names is complete. */
const HARMLESS_VARIABLE = /^(?:PATH|LANG|LC_\w+|TZ|TERM|USER|LOGNAME|SHELL|JAVA_HOME|GOROOT|RUSTUP_HOME|VIRTUAL_ENV)$/;

export const workspaceChecks: CheckType[] = [
  {
    name: 'file-exists',
    value: 'literal',
    looksAt: 'workspace',
    usage: 'file-exists: the value is a path that must exist afterwards',
    claim: ({ value }) => `leave a file at ${value}`,
    problem: ({ value = '' }) => workspacePathProblem(value),
    inspect: async ({ value = '' }, workspace) => ({ passed: fileIn(workspace, value) !== undefined }),
  },
  {
    name: 'file-contains',
    value: 'literal',
    looksAt: 'workspace',
    usage: 'file-contains: the file at "path" must contain the value afterwards',
    claim: (check) => `leave ${check.path} containing ${shown(check)}`,
    problem: ({ path }) => (path ? workspacePathProblem(path) : 'it needs a "path"'),
    async inspect({ value = '', path = '' }, workspace) {
      const file = fileIn(workspace, path);
      return file ? { passed: textOf(file).includes(value) } : { passed: false, detail: 'There is no such file.' };
    },
  },
  {
    name: 'command',
    value: 'other',
    looksAt: 'workspace',
    claim: ({ value }) => `make \`${value}\` succeed`,
    async inspect({ value = '', timeout = COMMAND_SECONDS }, workspace) {
      const home = makeScratch();
      const harmless = Object.entries(process.env).filter(([name]) => HARMLESS_VARIABLE.test(name));
      const env = { ...Object.fromEntries(harmless), HOME: home.path, TMPDIR: home.path, CI: 'true', NO_COLOR: '1' };
      const result = await runShell(value, { cwd: workspace, env, timeoutMs: timeout * 1000 });
      home.remove();
      const output = shorten(`${result.stdout}\n${result.stderr}`.replaceAll(workspace, '.').trim(), 2000);
      return { passed: succeeded(result), detail: `It ${describeEnd(result)}.${output && `\n${output}`}` };
    },
  },
];

function fileIn(workspace: string, path: string): string | undefined {
  const file = join(workspace, path);
  return existsSync(file) && isWithin(workspace, realPath(file)) ? file : undefined;
}
