import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { orUndefined } from '../../core/errors.ts';
import { git, repositoryRoot, resolveCommit } from '../../core/git.ts';
import { findGitRoot, isFile, isWithin, realPath } from '../../core/paths.ts';
import { makeScratch } from '../../core/scratch.ts';
import { MAX_FILE_BYTES, readTextFile, textOf } from '../../core/text-file.ts';
import { importsIn } from '../../gemini/imports.ts';
import { kindOf } from '../../targets/load.ts';
import type { Target } from '../../targets/target.ts';
import { MAX_TASK_FILE_BYTES } from '../../tasks/golden.ts';
import { storedTaskPaths } from '../../tasks/stored.ts';

/** What `--against` names. */
export interface OtherVersion {
  name: string;
  /** The whole file; null for no file. */
  fileText: string | null;
  /** Its own imports, by the paths at which the target would load them. */
  imports: Record<string, string>;
  /** For a commit: the tasks that it stores for the target. An edit cannot choose its own test. */
  taskFiles?: { path: string; text: string }[];
}

/** Reads a file of that version, by the path that it has beside the target. */
type VersionReader = (path: string, maxBytes?: number) => Promise<string | undefined>;

export async function readOtherVersion(target: Target, against: string): Promise<OtherVersion> {
  if (against === 'none') return { name: 'No file', fileText: null, imports: {} };
  const revision = against.startsWith('git:') ? against.slice('git:'.length) : undefined;
  const read = revision === undefined ? besideFile(target, against) : await inCommit(target, revision);
  const fileText = await read(target.path);
  // A commit from before the file existed is the set-up without it.
  if (fileText === undefined) return { name: `${revision} (no file)`, fileText: null, imports: {} };
  const imports = target.expand ? await importsOf(target.path, fileText, read) : {};
  if (revision === undefined) return { name: basename(against), fileText, imports };
  const stored = await Promise.all(
    storedTaskPaths(target).map(async (path) => ({ path, text: await read(path, MAX_TASK_FILE_BYTES) })),
  );
  return {
    name: revision,
    fileText,
    imports,
    taskFiles: stored.flatMap(({ path, text }) => (text ? { path, text } : [])),
  };
}

/** The other version may import files, or run shell commands, that today's does not. Tasks and trials need both. */
export function widenedFor(target: Target, fileText: string): Target {
  const other = orUndefined(() => kindOf(target.path).open(target.path, fileText)) ?? target;
  return {
    ...target,
    taskGuide: [...new Set([other.taskGuide, target.taskGuide])].join('\nAnd for another version of it: '),
  };
}

/** An import that is not beside the other file is the one on disk: a backup or a run's copy has none of its own. */
function besideFile(target: Target, file: string): VersionReader {
  return async (path) => {
    if (path === target.path) return readTextFile(file, MAX_FILE_BYTES).text;
    const found = [join(dirname(file), relative(dirname(target.path), path)), path].find(isFile);
    return found && textOf(found);
  };
}

async function inCommit(target: Target, revision: string): Promise<VersionReader> {
  const folder = dirname(realPath(target.path));
  await repositoryRoot(folder);
  const commit = await resolveCommit(folder, revision);
  const env = { GIT_DIR: await git(folder, ['rev-parse', '--absolute-git-dir']) };
  return async (path, maxBytes = MAX_FILE_BYTES) => {
    const name = relative(folder, realPath(join(realPath(dirname(path)), basename(path))));
    const blob = await git(folder, ['rev-parse', '--verify', `${commit}:./${name}`]).catch(() => undefined);
    // A file that git ignores is in no commit, and is the same for both versions.
    const isIgnored = () => git(folder, ['check-ignore', '--', name]).then(Boolean, () => false);
    if (!blob) return path !== target.path && isFile(path) && (await isIgnored()) ? textOf(path) : undefined;
    // Through a file, so that its bytes are decoded like any other's.
    const scratch = makeScratch();
    try {
      const unpacked = await git(scratch.path, ['unpack-file', blob], { env }).catch(() => undefined);
      return unpacked && readTextFile(join(scratch.path, unpacked), maxBytes).text;
    } finally {
      scratch.remove();
    }
  };
}

async function importsOf(loader: string, text: string, read: VersionReader): Promise<Record<string, string>> {
  const allowed = findGitRoot(dirname(loader)) ?? dirname(loader);
  const found = new Map([[loader, text]]);
  // The map grows while it is walked.
  for (const [file, content] of found) {
    for (const path of importsIn(content).map((name) => resolve(dirname(file), name))) {
      const staysInside = isWithin(realPath(allowed), realPath(path)) || (!existsSync(path) && isWithin(allowed, path));
      const imported = found.has(path) || !staysInside ? undefined : await read(path);
      if (imported !== undefined) found.set(path, imported);
    }
  }
  found.delete(loader);
  return Object.fromEntries(found);
}
