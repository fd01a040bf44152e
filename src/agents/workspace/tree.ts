import { isUtf8 } from 'node:buffer';
import {
  chmodSync,
  constants,
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError, orUndefined } from '../../core/errors.ts';
import { isWithin, realPath } from '../../core/paths.ts';
import { removeTree } from '../../core/scratch.ts';
import { textOf } from '../../core/text-file.ts';
import type { Contents, Entry } from './contents.ts';

/** The snapshot is a copy of the user's files. Other trees are hard links to it or, if they may be written, copies. */
export type Origin = { kind: 'snapshot'; contents: Contents } | { kind: 'linked' | 'writable'; snapshot: Tree };

/** Locks, signals and running calls need the event loop during a large copy. */
const LONGEST_BUSY_MS = 10;

/** A folder that holds given contents, and can be put back to them. */
export class Tree {
  readonly root: string;
  readonly kind: Origin['kind'];
  readonly contents: Contents;
  readonly #snapshot?: Tree;
  /** Those that the contents need. */
  readonly #folders = new Set(['.']);
  /** How each file and link looked when it was laid. Only a writable tree keeps this. */
  readonly #stamps = new Map<string, string>();

  constructor(root: string, origin: Origin) {
    this.root = root;
    this.kind = origin.kind;
    this.contents = 'contents' in origin ? origin.contents : origin.snapshot.contents;
    if ('snapshot' in origin) this.#snapshot = origin.snapshot;
  }

  async build(signal: AbortSignal): Promise<void> {
    mkdirSync(this.root, { mode: 0o700 });
    let busySince = performance.now();
    for (const [path, entry] of this.contents) {
      this.#makeFolder('folder' in entry ? path : dirname(path));
      this.#lay(path, entry);
      if (performance.now() - busySince < LONGEST_BUSY_MS) continue;
      await setImmediate();
      signal.throwIfAborted();
      busySince = performance.now();
    }
  }

  /** Whether a file at this path would take the place of some of the contents. */
  holds(path: string): boolean {
    const at = this.#behindLinks(path);
    return this.contents.has(at) || this.#folders.has(at);
  }

  /** Replaces or, for null, hides one file, and returns the path to restore. It never writes into an existing file. */
  put(path: string, content: string | null): string {
    const at = this.#behindLinks(path);
    const file = join(this.root, at);
    if (content !== null) mkdirSync(dirname(file), { recursive: true });
    // A script that the agent edited can still be run.
    const mode = 0o600 | (content === null ? 0 : (lstatSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o100);
    removeTree(file);
    if (content !== null) writeFileSync(file, content, { mode });
    return at;
  }

  /** Puts one path back, with any folder that was made only for it. */
  restore(path: string): void {
    let top = path;
    while (!this.#folders.has(dirname(top))) top = dirname(top);
    removeTree(join(this.root, top));
    const paths = this.#folders.has(top) ? [...this.contents.keys()].filter((at) => isWithin(top, at)) : [top];
    for (const at of paths) {
      const entry = this.contents.get(at);
      if (!entry) continue;
      mkdirSync(join(this.root, 'folder' in entry ? at : dirname(at)), { recursive: true });
      this.#lay(at, entry);
    }
  }

  /** Whether a file is there, and is not the one that was laid. */
  wasWritten(path: string): boolean {
    const stamp = this.#stamp(path);
    return stamp !== undefined && stamp !== this.#stamps.get(path);
  }

  /** Every path that was added, changed or removed since it was laid. A link in a folder's place comes before its files. */
  changedPaths(): string[] {
    // A link in the place of the root would lead the reset to the user's own files.
    if (!lstatSync(this.root, { throwIfNoEntry: false })?.isDirectory()) {
      removeTree(this.root);
      mkdirSync(this.root);
    }
    const unseen = new Set(this.contents.keys());
    const changed: string[] = [];
    const visit = (folder: string) => {
      const entries = entriesToReset(join(this.root, folder));
      if (this.#folders.has(folder)) unseen.delete(folder);
      else if (!entries.length) changed.push(folder);
      for (const entry of entries) {
        const path = folder === '.' ? entry.name : `${folder}/${entry.name}`;
        if (entry.isDirectory()) visit(path);
        else if (!unseen.delete(path) || this.wasWritten(path)) changed.push(path);
      }
    };
    visit('.');
    return [...changed, ...unseen];
  }

  /** The text that a file was laid with. */
  laidText(path: string): string {
    const entry = this.contents.get(path);
    if (entry && 'copyOf' in entry) return textOf(this.#sourceOf(path, entry));
    return entry && 'text' in entry ? entry.text : '';
  }

  /** Only the snapshot ever reads the user's files, so no tree can be linked to them. */
  #sourceOf(path: string, { copyOf }: { copyOf: string }): string {
    return this.#snapshot ? `${this.#snapshot.root}/${path}` : copyOf;
  }

  #behindLinks(path: string): string {
    const folder = realPath(join(this.root, dirname(path)));
    if (!isWithin(this.root, folder)) throw new InputError(`${path} leaves the workspace.`);
    return join(relative(this.root, folder), basename(path));
  }

  #makeFolder(folder: string): void {
    if (this.#folders.has(folder)) return;
    this.#makeFolder(dirname(folder));
    mkdirSync(join(this.root, folder), { recursive: true });
    this.#folders.add(folder);
  }

  #lay(path: string, entry: Entry): void {
    const file = `${this.root}/${path}`;
    if ('folder' in entry) return;
    if ('text' in entry) writeFileSync(file, entry.text);
    else if ('linkTo' in entry) symlinkSync(entry.linkTo, file);
    else if (this.kind === 'linked') linkSync(this.#sourceOf(path, entry), file);
    // Without EXCL the new file is truncated first, which makes ext4 flush each copy to disk.
    else copyFileSync(this.#sourceOf(path, entry), file, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    if (this.kind === 'writable') this.#stamps.set(path, this.#stamp(path) ?? '');
  }

  #stamp(path: string): string | undefined {
    const stats = orUndefined(() => lstatSync(`${this.root}/${path}`));
    return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  }
}

/** A command may leave a folder read-only, or a name that is no text. Neither could be put back as it is. */
function entriesToReset(folder: string) {
  chmodSync(folder, 0o700);
  const list = () => readdirSync(folder, { withFileTypes: true });
  const entries = list();
  if (!entries.some(({ name }) => name.includes('\ufffd'))) return entries;
  for (const name of readdirSync(folder, 'buffer'))
    if (!isUtf8(name)) removeTree(Buffer.concat([Buffer.from(`${folder}/`), name]));
  return list();
}
