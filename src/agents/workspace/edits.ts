import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { isFolder, isWithin, realPath } from '../../core/paths.ts';
import { shorten } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Transcript } from '../../core/transcript.ts';
import type { Write } from '../../gemini/writes.ts';
import type { Staging } from '../../targets/target.ts';
import type { Lease } from './pool.ts';
import type { Tree } from './tree.ts';

const MAX_DIFF = 40_000;
const MAX_CHANGED_FILES = 500;
/** Looking at this many takes about 10 ms, so there is no reason to go by the trace. */
export const FILES_ALWAYS_SCANNED = 2000;

/** What a call in `cwd` changed. A large tree is scanned only if `writes` are unknown or do not match what is there. */
export function changedPaths({ tree, staged }: Lease, cwd: string, writes: Write[] | undefined): string[] {
  if (!writes || tree.contents.size <= FILES_ALWAYS_SCANNED) return tree.changedPaths();
  const changed = new Set(staged);
  for (const { path, isPatch } of writes) {
    const file = realPath(resolve(tree.root, cwd, path));
    const at = relative(tree.root, file);
    const couldBeAnother = isPatch && !tree.contents.has(at) && !changed.has(at);
    if (!isWithin(tree.root, file) || couldBeAnother || !tree.wasWritten(at)) return tree.changedPaths();
    changed.add(at);
  }
  return [...changed];
}

/** The `changed` files below `cwd`, and their diff from how the trial found them. */
export function editsIn(
  tree: Tree,
  cwd: string,
  changed: string[],
  stagedFiles: Staging['files'],
): Pick<Transcript, 'changes' | 'diff'> {
  const before = (path: string) => (path in stagedFiles ? (stagedFiles[path] ?? '') : tree.laidText(path));
  const after = (path: string) => (existsSync(join(tree.root, path)) ? textOf(join(tree.root, path)) : null);
  const changes = changed
    .filter((path) => isWithin(cwd, path) && !isFolder(join(tree.root, path)))
    .sort()
    .slice(0, MAX_CHANGED_FILES)
    .map((path) => [path, after(path)] as const);
  const patches = changes.map(([path, text]) => patchOf(relative(cwd, path), before(path), text ?? ''));
  return { changes: Object.fromEntries(changes), diff: shorten(patches.join(''), MAX_DIFF) };
}

function patchOf(path: string, before: string, after: string): string {
  if (before === after) return '';
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, {
    maxEditLength: 4000,
  });
  return patch?.replace(/^=+\n/, '') ?? `${path} was rewritten throughout.\n`;
}
