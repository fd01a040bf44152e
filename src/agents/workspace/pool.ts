import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { once } from '../../core/lists.ts';
import { makeScratch, type Scratch } from '../../core/scratch.ts';
import { fingerprint } from '../../core/text.ts';
import type { Staging } from '../../targets/target.ts';
import type { Contents } from './contents.ts';
import { type Origin, Tree } from './tree.ts';

/** Calls that `share` a tree read it at the same time, if they need the same files in it. The others have it alone. */
export type Access = 'share' | 'read' | 'write';

/** A tree, while calls use it. */
export interface Lease {
  tree: Tree;
  /** Where the call's files were put. */
  staged: string[];
  /** What must be put back, if the call knows. Otherwise: the staged files or, after writing, all that a scan finds. */
  changed?: string[];
}

interface Loan extends Lease {
  users: number;
  /** Stands for the staged files, while other calls may join. */
  sharedAs?: string;
}

/** A call waits this share of the time that a copy takes for a tree to come free, before it has another made. */
const PATIENCE = 1 / 8;
/** Writable copies of a very large project would fill the disk, so calls take turns with a few. */
const COPIES = { least: 2, mostFiles: 150_000 };

/**
 * Trees with the same contents. The user's files are copied once. A further tree is made only for a call that would
 * have to wait, and each is reused with only what changed put back.
 */
export class TreePool {
  readonly #list: () => Contents | Promise<Contents>;
  readonly #mostCopiedFiles: number;
  readonly #snapshot = once(() => this.#takeSnapshot());
  readonly #idle = new Set<Tree>();
  readonly #loans = new Set<Loan>();
  readonly #waiting: (() => void)[] = [];
  readonly #closed = new AbortController();
  #scratch?: Scratch;
  #building?: Promise<void>;
  #made = 0;

  constructor(list: () => Contents | Promise<Contents>, mostCopiedFiles = COPIES.mostFiles) {
    this.#list = list;
    this.#mostCopiedFiles = mostCopiedFiles;
  }

  async use<T>(files: Staging['files'], access: Access, work: (lease: Lease) => Promise<T>): Promise<T> {
    const loan = await this.#borrow(files, access);
    try {
      return await work(loan);
    } finally {
      this.#giveBack(loan);
    }
  }

  close(): void {
    this.#closed.abort();
    this.#scratch?.remove();
  }

  async #borrow(files: Staging['files'], access: Access): Promise<Loan> {
    const { snapshot, copyMs } = await this.#snapshot();
    const kind = access === 'write' ? 'writable' : 'linked';
    const sharedAs = access === 'share' ? fingerprint(files) : undefined;
    // The snapshot can serve a call itself, as long as all that it holds stays in place.
    const fitsSnapshot = access === 'share' && !Object.keys(files).some((path) => snapshot.holds(path));
    const fits = (tree: Tree) => tree.kind === kind || (tree === snapshot && fitsSnapshot);
    const mostCopies = Math.max(COPIES.least, Math.round(this.#mostCopiedFiles / snapshot.contents.size));
    for (let isPatient = true; ; ) {
      const shared = [...this.#loans].find((loan) => sharedAs && loan.sharedAs === sharedAs);
      if (shared) return Object.assign(shared, { users: shared.users + 1 });
      const idle = [...this.#idle].find(fits);
      if (idle) return this.#lend(idle, files, sharedAs);

      const oneComesFree = new Promise<true>((wake) => this.#waiting.push(() => wake(true)));
      const inUse = [...this.#loans].filter(({ tree }) => fits(tree)).length;
      if (kind === 'writable' && inUse >= mostCopies) {
        await oneComesFree;
        continue;
      }
      const otherwise: Promise<boolean> =
        isPatient && inUse ? sleep(copyMs * PATIENCE, false) : this.#buildOneMore({ kind, snapshot }).then(() => true);
      isPatient = await Promise.race([oneComesFree, otherwise]);
    }
  }

  #lend(tree: Tree, files: Staging['files'], sharedAs: string | undefined): Loan {
    const loan: Loan = { tree, staged: [], users: 1, sharedAs };
    this.#idle.delete(tree);
    this.#loans.add(loan);
    try {
      for (const [path, content] of Object.entries(files)) loan.staged.push(tree.put(path, content));
    } catch (error) {
      this.#giveBack(loan);
      throw error;
    }
    return loan;
  }

  /** A tree that cannot be put back is never lent again. */
  #giveBack(loan: Loan): void {
    if (--loan.users || this.#closed.signal.aborted) return;
    const { tree, staged } = loan;
    this.#loans.delete(loan);
    this.#wakeAll();
    for (const path of loan.changed ?? (tree.kind === 'writable' ? tree.changedPaths() : staged)) tree.restore(path);
    this.#offer(tree);
  }

  #offer(tree: Tree): void {
    this.#idle.add(tree);
    this.#wakeAll();
  }

  #wakeAll(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  /** One at a time, so that the first is soon of use, and none is made that is no longer needed. */
  #buildOneMore(origin: Origin): Promise<void> {
    this.#building ??= this.#build(origin)
      .finally(() => {
        this.#building = undefined;
      })
      .then((tree) => this.#offer(tree));
    return this.#building;
  }

  async #takeSnapshot(): Promise<{ snapshot: Tree; copyMs: number }> {
    const contents = await this.#list();
    const start = performance.now();
    const snapshot = await this.#build({ kind: 'snapshot', contents });
    this.#offer(snapshot);
    return { snapshot, copyMs: performance.now() - start };
  }

  async #build(origin: Origin): Promise<Tree> {
    this.#closed.signal.throwIfAborted();
    this.#scratch ??= makeScratch();
    const tree = new Tree(join(this.#scratch.path, String(this.#made++)), origin);
    await tree.build(this.#closed.signal);
    return tree;
  }
}
