import { basename, dirname } from 'node:path';
import { orUndefined } from '../core/errors.ts';
import { git, repositoryRoot, resolveCommit } from '../core/git.ts';
import { realPath } from '../core/paths.ts';
import { makeScratch } from '../core/scratch.ts';
import { MAX_FILE_BYTES, readTextFile } from '../core/text-file.ts';
import { kindOf } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';

/** What `--against` names. */
export interface OtherVersion {
  name: string;
  /** The whole file; null for no file. */
  fileText: string | null;
}

export async function readOtherVersion(target: Target, against: string): Promise<OtherVersion> {
  if (against === 'none') return { name: 'No file', fileText: null };
  if (!against.startsWith('git:'))
    return { name: basename(against), fileText: readTextFile(against, MAX_FILE_BYTES).text };

  const revision = against.slice('git:'.length);
  const file = realPath(target.path);
  const folder = dirname(file);
  await repositoryRoot(folder);
  const commit = await resolveCommit(folder, revision);
  const blob = await git(folder, ['rev-parse', '--verify', `${commit}:./${basename(file)}`]).catch(() => undefined);
  // A commit from before the file existed is the set-up without it.
  if (!blob) return { name: `${revision} (no file)`, fileText: null };
  // Through a file, so that its bytes are decoded like any other's.
  const scratch = makeScratch();
  try {
    const gitDir = await git(folder, ['rev-parse', '--absolute-git-dir']);
    const unpacked = await git(scratch.path, ['unpack-file', blob], { env: { GIT_DIR: gitDir } });
    return { name: revision, fileText: readTextFile(`${scratch.path}/${unpacked}`, MAX_FILE_BYTES).text };
  } finally {
    scratch.remove();
  }
}

/** The other version may import files, or run shell commands, that today's does not. Tasks and trials need both. */
export function widenedFor(target: Target, fileText: string): Target {
  const other = orUndefined(() => kindOf(target.path).open(target.path, fileText)) ?? target;
  return {
    ...target,
    companions: [...new Set([...other.companions, ...target.companions])],
    taskGuide: [...new Set([other.taskGuide, target.taskGuide])].join('\nAnd for another version of it: '),
  };
}
