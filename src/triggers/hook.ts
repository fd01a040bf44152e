import { lstatSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { quote } from 'shlex';
import { checkWritable } from '../apply/replace.ts';
import { InputError } from '../core/errors.ts';
import { git, gitPaths, repositoryRoot, resolveCommit } from '../core/git.ts';
import { isFile, realPath } from '../core/paths.ts';
import { makePrivateFolder, writeFile } from '../core/stored.ts';
import { discover } from '../targets/discover.ts';
import { recordHook } from './installed.ts';
import { asShellLine, type Launch } from './launch.ts';
import { logPaths } from './log.ts';
import { blockIn, marked, withoutBlock } from './marked-block.ts';

/** A hooks folder can serve many repositories, or be committed. The block acts only where this is set. */
const OPT_IN = 'gemini-evolve.hook';
const SHEBANG = '#!/bin/sh\n';
const CREATED = '# gemini-evolve created this file.';
const SHELL = /^#!.*[/ ](?:ba|da|z|k|a)?sh(?:\s.*)?$/;

/** Returns the hook's path. */
export async function installHook(folder: string, launch: Launch): Promise<string> {
  const { root, path, isHusky, text } = await readHook(folder);
  const [firstLine = ''] = (text ?? SHEBANG).split('\n', 1);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const hasShebang = firstLine.startsWith('#!');
  if (stats?.isSymbolicLink() || text?.includes('\0') || (hasShebang && !SHELL.test(firstLine))) {
    const what = stats?.isSymbolicLink() ? 'is a link, which other hooks may share' : 'is not a shell script';
    throw new InputError(
      `${path} ${what}, so it was left alone. Make it start this line in the background:\n${asShellLine(launch)} --commit HEAD`,
    );
  }
  if (stats && !isHusky && !(stats.mode & 0o100))
    throw new InputError(
      `${path} is switched off (not executable), and installing would switch it on. Make it executable or remove it.`,
    );
  if (stats) checkWritable(path);

  const rest = withoutBlock(text ?? SHEBANG, path);
  const block = Buffer.from(blockFor(launch, text === undefined || text.includes(CREATED))).toString('latin1');
  // First in the file, since the rest may end in "exit 0".
  const hook = hasShebang ? `${firstLine}\n${block}${rest.slice(firstLine.length)}` : `${block}\n${rest}`;
  makePrivateFolder(dirname(logPaths().errors));
  if (hook !== text) writeFile(path, Buffer.from(hook, 'latin1'), stats ? 'keep' : 0o755);
  await git(root, ['config', '--local', OPT_IN, 'true']);
  recordHook(root);
  return path;
}

/** Returns whether there was one. */
export async function removeHook(folder: string): Promise<boolean> {
  const { root, path, text = '' } = await readHook(folder);
  await git(root, ['config', '--local', '--unset', OPT_IN]).catch(() => {});
  const rest = withoutBlock(text, path);
  if (rest === text) return false;
  if (rest === SHEBANG && blockIn(text)?.includes(CREATED)) rmSync(path);
  else writeFile(path, Buffer.from(rest, 'latin1'), 'keep');
  return true;
}

/** Whether a commit in this repository would set the hook off. */
export async function hasHook(folder: string): Promise<boolean> {
  const { root, text = '' } = await readHook(folder);
  return blockIn(text) !== undefined && (await git(root, ['config', '--local', '--get', OPT_IN])) === 'true';
}

/** The targets that a commit of the repository at `folder` touched. */
export async function targetsTouched(folder: string, commit: string, type: string | undefined): Promise<string[]> {
  const root = await repositoryRoot(folder);
  const names = await gitPaths(root, [
    'diff-tree',
    '--root',
    '-r',
    '-c',
    '-z',
    '--no-commit-id',
    '--name-only',
    await resolveCommit(root, commit),
  ]);
  const touched = new Set(names.map((name) => realPath(join(root, name))));
  return discover(type, [root]).flatMap(({ path }) => (touched.has(realPath(path)) ? path : []));
}

/** As Latin-1, which keeps every byte. */
async function readHook(folder: string): Promise<{ root: string; path: string; isHusky: boolean; text?: string }> {
  const root = await repositoryRoot(folder);
  const hooks = resolve(root, await git(root, ['rev-parse', '--git-path', 'hooks'], { seeHooks: true }));
  // Husky 9 writes `.husky/_/` anew on every install. Its hooks there run the user's scripts in the folder above.
  const isHusky = basename(hooks) === '_' && isFile(join(hooks, 'h'));
  const path = join(isHusky ? dirname(hooks) : hooks, 'post-commit');
  return { root, path, isHusky, text: lstatSync(path, { throwIfNoEntry: false }) && readFileSync(path, 'latin1') };
}

function blockFor(launch: Launch, created: boolean): string {
  return marked([
    ...(created ? [CREATED] : []),
    `if [ "$(git config --local --get ${OPT_IN})" = true ] &&`,
    '  [ ! -d "$(git rev-parse --git-path rebase-merge)" ] && [ ! -d "$(git rev-parse --git-path rebase-apply)" ]; then (',
    '  commit=$(git rev-parse HEAD)',
    '  for name in $(git rev-parse --local-env-vars) GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_EDITOR GIT_EXEC_PATH; do',
    '    unset "$name"',
    '  done',
    `  ${asShellLine(launch)} --commit "$commit" 2>>${quote(logPaths().errors)} &`,
    ') </dev/null >/dev/null 2>&1 || true; fi',
  ]);
}
