import { dirname } from 'node:path';
import { glob } from 'tinyglobby';
import { InputError } from '../../core/errors.ts';
import { gitPaths } from '../../core/git.ts';
import { findGitRoot, isFolder } from '../../core/paths.ts';
import { grouped } from '../../core/text.ts';
import { holdsHome } from '../../targets/place.ts';

const MAX_FILES = 200_000;

/** Whether a path below a project could set up the CLI, start a program or hold a key. */
export function configuresCli(path: string): boolean {
  return (
    /(?:^|\/)(?:\.git(?:\/|$)|\.env(?:\.(?!example$|sample$|template$)[^/]*)?$)/i.test(path) ||
    /(?:^|\/)\.gemini\/(?!commands\/|skills\/|(?!agents\/).*\.md$)/i.test(path)
  );
}

/** A project's tracked and unignored files, by path from its root, without any that configure the CLI. */
export async function projectFiles(root: string | undefined): Promise<string[]> {
  if (!root || holdsHome(root)) return [];
  const files = await listFiles(root);
  if (files.length > MAX_FILES) {
    throw new InputError(
      `${root} has ${grouped(files.length)} files; the limit is ${grouped(MAX_FILES)}. Add build output to .gitignore.`,
    );
  }
  return files.filter((path) => !configuresCli(path) && !/\.\d{8}_\d{6}\.bak$/.test(path)).sort();
}

async function listFiles(root: string): Promise<string[]> {
  if (findGitRoot(root) === root) {
    const listed = await gitPaths(root, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
    // A submodule is listed as one folder.
    return [...new Set(listed)].filter((path) => !path.endsWith('/'));
  }
  const options = { cwd: root, followSymbolicLinks: false, ignore: ['**/node_modules'] };
  const outputs = (await glob('**/.target', options)).map((mark) => `${dirname(mark)}/`);
  const files = isFolder(root) ? await glob('**', options) : [];
  return files.filter((path) => !outputs.some((folder) => path.startsWith(folder)));
}
