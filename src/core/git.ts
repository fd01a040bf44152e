import { InputError } from './errors.ts';
import { isFolder } from './paths.ts';
import { environmentWithout, type ProcessOptions, runProcess } from './process.ts';
import { oneLine } from './text.ts';

/** What git sets for a hook, and what would point a command at another repository or index. */
export const GIT_CONTEXT = /^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|SSH|SSL_|ASKPASS$|CEILING_DIRECTORIES$)/;

const NOTHING_OF_THE_USERS_RUNS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0'];

interface GitOptions extends Pick<ProcessOptions, 'env' | 'input'> {
  /** Only for asking git where the hooks are. */
  seeHooks?: boolean;
}

/** Returns what git printed, without the last line end. */
export async function git(cwd: string, args: string[], { env, input, seeHooks }: GitOptions = {}): Promise<string> {
  const settings = seeHooks ? [] : NOTHING_OF_THE_USERS_RUNS.flatMap((setting) => ['-c', setting]);
  const { exitCode, stdout, stderr } = await runProcess('git', [...settings, ...args], {
    cwd,
    input,
    env: { ...environmentWithout(GIT_CONTEXT), GIT_OPTIONAL_LOCKS: '0', ...env },
  });
  if (exitCode !== 0)
    throw new InputError(
      `git ${args.find((arg) => /^[a-z][a-z-]*$/.test(arg))} failed in ${cwd}: ${oneLine(stderr, 400)}`,
    );
  return stdout.replace(/\n$/, '');
}

/** For a command that was given `-z`. */
export async function gitPaths(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split('\0').filter(Boolean);
}

export function resolveCommit(folder: string, revision: string): Promise<string> {
  return git(folder, ['rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`]).catch(() => {
    throw new InputError(
      `There is no such commit as "${revision}" in ${folder}. Check the name; in a shallow clone, fetch it first.`,
    );
  });
}

export async function repositoryRoot(folder: string): Promise<string> {
  const root = isFolder(folder) && (await git(folder, ['rev-parse', '--show-toplevel']).catch(() => undefined));
  if (!root) throw new InputError(`Not a git repository: ${folder}. Name a folder inside one, or run "git init".`);
  return root;
}
