import {
  chmodSync,
  constants,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { InputError, settleAll } from '../../core/errors.ts';
import { chunks } from '../../core/lists.ts';
import { isWithin } from '../../core/paths.ts';
import { removeTree } from '../../core/scratch.ts';
import type { Contents, Entry } from './contents.ts';

/** A folder that holds given contents, and can be put back to them. */
export class Tree {
  readonly root: string;
  readonly #contents: Contents;
  readonly #hardLinks: boolean;
  /** Those that the contents need. */
  readonly #folders = new Set(['.']);
  /** How each entry looked when it was laid. Only kept where the agent can write. */
  readonly #stamps = new Map<string, string>();

  constructor(root: string, contents: Contents, { hardLinks }: { hardLinks: boolean }) {
    this.root = root;
    this.#contents = contents;
    this.#hardLinks = hardLinks;
  }

  async build(): Promise<void> {
    mkdirSync(this.root, { mode: 0o700 });
    for (const batch of chunks([...this.#contents], 500)) {
      for (const [path, entry] of batch) this.#makeFolder('folder' in entry ? path : dirname(path));
      await settleAll(batch.map(([path, entry]) => this.#lay(path, entry)));
      // Locks, signals and running calls need the event loop during a large copy.
      await setImmediate();
    }
  }

  /** Replaces or, for null, hides one file. It never writes through a link. */
  put(path: string, content: string | null): void {
    const file = join(this.root, path);
    if (content === null && !lstatSync(file, { throwIfNoEntry: false })) return;
    mkdirSync(dirname(file), { recursive: true });
    if (!isWithin(this.root, realpathSync.native(dirname(file)))) throw new InputError(`${path} leaves the workspace.`);
    // A script that the agent edited can still be run.
    const mode = 0o600 | ((lstatSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o100);
    removeTree(file);
    if (content !== null) writeFileSync(file, content, { mode });
  }

  /** Puts one path back, with any folder that was made only for it. */
  async restore(path: string): Promise<void> {
    let top = path;
    while (!this.#folders.has(dirname(top)) && !this.#contents.has(dirname(top))) top = dirname(top);
    removeTree(join(this.root, top));
    const entry = this.#contents.get(top);
    if (!entry) return;
    mkdirSync(dirname(join(this.root, top)), { recursive: true });
    await this.#lay(top, entry);
  }

  /** Every file that was added, changed or removed since it was laid. */
  changedPaths(): string[] {
    const unseen = new Set(this.#stamps.keys());
    const changed: string[] = [];
    const visit = (folder: string) => {
      // A command may have left it read-only, and nothing in it could then be put back.
      chmodSync(join(this.root, folder), 0o700);
      const entries = readdirSync(join(this.root, folder), { withFileTypes: true });
      if (!entries.length && !this.#folders.has(folder)) changed.push(folder);
      for (const entry of entries) {
        const path = folder === '.' ? entry.name : `${folder}/${entry.name}`;
        if (entry.isDirectory()) visit(path);
        else if (!unseen.delete(path) || this.#stamps.get(path) !== this.#stamp(path)) changed.push(path);
      }
    };
    visit('.');
    return [...changed, ...unseen];
  }

  #makeFolder(folder: string): void {
    if (this.#folders.has(folder)) return;
    this.#makeFolder(dirname(folder));
    mkdirSync(join(this.root, folder), { recursive: true });
    this.#folders.add(folder);
  }

  async #lay(path: string, entry: Entry): Promise<void> {
    const file = `${this.root}/${path}`;
    if ('folder' in entry) return void mkdirSync(file, { recursive: true });
    if ('text' in entry) writeFileSync(file, entry.text);
    else if ('linkTo' in entry) symlinkSync(entry.linkTo, file);
    else if (this.#hardLinks) linkSync(entry.copyOf, file);
    // Without EXCL the new file is truncated first, which makes ext4 flush each copy to disk.
    else await copyFile(entry.copyOf, file, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    if (!this.#hardLinks) this.#stamps.set(path, this.#stamp(path));
  }

  #stamp(path: string): string {
    const { ino, size, ctimeMs } = lstatSync(`${this.root}/${path}`);
    return `${ino} ${size} ${ctimeMs}`;
  }
}
