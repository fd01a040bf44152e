import { existsSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { entriesOf, isFolder, isWithin } from '../../core/paths.ts';
import { makeScratch, removeTree, type Scratch } from '../../core/scratch.ts';
import { shorten } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Transcript } from '../../core/transcript.ts';
import type { Contents } from './contents.ts';
import { Tree } from './tree.ts';

/** What the CLI leaves in its home after any call. */
const DROPPINGS = ['.gemini/tmp', '.gemini/history', '.gemini/projects.json'];
const MAX_DIFF = 40_000;
const MAX_CHANGED_FILES = 500;

export interface Overlay {
  home: string;
  /** For the call's temporary files. */
  tmp: string;
  /** What the agent changed below an overlay path. */
  edits(folder: string): Pick<Transcript, 'changes' | 'diff'>;
}

/**
 * Throwaway homes, one for each call in flight. The user's files are copied once; an overlay is reused, and only
 * what a call changed is put back, so the cost of a call does not grow with the project.
 */
export class OverlayPool {
  readonly #list: () => Contents | Promise<Contents>;
  /** Overlays that the agent cannot write share their files as hard links. */
  readonly #idle: Record<'shared' | 'own', Tree[]> = { shared: [], own: [] };
  #scratch?: Scratch;
  #snapshot?: Promise<{ root: string; contents: Contents }>;
  #made = 0;

  constructor(list: () => Contents | Promise<Contents>) {
    this.#list = list;
  }

  async use<T>(
    files: Record<string, string | null>,
    { writable }: { writable: boolean },
    work: (overlay: Overlay) => Promise<T>,
  ): Promise<T> {
    this.#snapshot ??= this.#takeSnapshot();
    const { root: snapshot, contents } = await this.#snapshot;
    const idle = this.#idle[writable ? 'own' : 'shared'];
    const tree = idle.pop() ?? (await this.#build(contents, !writable));
    const tmp = `${tree.root}-tmp`;
    mkdirSync(tmp, { recursive: true });
    for (const [path, content] of Object.entries(files)) tree.put(path, content);

    const before = (path: string) => (path in files ? (files[path] ?? '') : textOf(join(snapshot, path)));
    const after = (path: string) => (existsSync(join(tree.root, path)) ? textOf(join(tree.root, path)) : null);
    const edits = (folder: string) => {
      const paths = tree.changedPaths().filter((path) => isWithin(folder, path) && !isFolder(join(tree.root, path)));
      const changes = paths
        .sort()
        .slice(0, MAX_CHANGED_FILES)
        .map((path) => [path, after(path)] as const);
      const patches = changes.map(([path, text]) => patchOf(relative(folder, path), before(path), text ?? ''));
      return { changes: Object.fromEntries(changes), diff: shorten(patches.join(''), MAX_DIFF) };
    };
    const result = await work({ home: tree.root, tmp, edits });

    for (const { name } of entriesOf(tmp)) removeTree(join(tmp, name));
    for (const path of writable ? tree.changedPaths() : [...Object.keys(files), ...DROPPINGS]) await tree.restore(path);
    idle.push(tree);
    return result;
  }

  close(): void {
    this.#scratch?.remove();
  }

  async #takeSnapshot(): Promise<{ root: string; contents: Contents }> {
    const listed = await this.#list();
    const { root } = await this.#build(listed, false);
    const contents: Contents = new Map();
    for (const [path, entry] of listed) contents.set(path, 'copyOf' in entry ? { copyOf: `${root}/${path}` } : entry);
    return { root, contents };
  }

  async #build(contents: Contents, hardLinks: boolean): Promise<Tree> {
    this.#scratch ??= makeScratch();
    const tree = new Tree(join(this.#scratch.path, String(this.#made++)), contents, { hardLinks });
    await tree.build();
    return tree;
  }
}

function patchOf(path: string, before: string, after: string): string {
  if (before === after) return '';
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, {
    maxEditLength: 4000,
  });
  return patch?.replace(/^=+\n/, '') ?? `${path} was rewritten throughout.\n`;
}
