import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { git, repositoryRoot } from '../core/git.ts';
import { removeTree } from '../core/scratch.ts';

export interface Repository {
  root: string;
  gitDir: string;
  head: string;
}

const IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'gemini-evolve'],
    [`GIT_${role}_EMAIL`, 'gemini-evolve@localhost'],
  ]),
);
/** Settings of the user's that suit their checkout and would spoil ours. */
const WHOLE_CHECKOUT = [
  'core.bare',
  'core.sparseCheckout',
  'core.splitIndex',
  'core.ignoreStat',
  'submodule.recurse',
].flatMap((name) => ['-c', `${name}=false`]);

export async function openRepository(folder: string): Promise<Repository> {
  const root = await repositoryRoot(folder);
  const head = await git(root, ['rev-parse', '--verify', 'HEAD']).catch(() => {
    throw new InputError(`${root} has no commit yet. Commit the code to start from.`);
  });
  return { root, head, gitDir: await git(root, ['rev-parse', '--path-format=absolute', '--git-common-dir']) };
}

/**
 * A checkout for one step at a time. `git worktree` would share the user's branches, stash and hooks with whatever
 * runs here, so this one has a repository of its own that only borrows the user's objects.
 */
export class Worktree {
  readonly path: string;
  readonly #repository: Repository;
  /** Ours. Commands get a copy, which they may change as they like. */
  readonly #index: string;

  constructor(repository: Repository, path: string) {
    this.#repository = repository;
    this.path = path;
    this.#index = `${path}.index`;
  }

  /** Leaves exactly the commit's files. */
  async checkOut(commit: string): Promise<void> {
    mkdirSync(this.path, { recursive: true });
    await this.#git(['read-tree', '--reset', '-u', commit]);
    await this.settleAt(commit);
  }

  /** Removes all that the index lacks, ignored files too, so that a score is that of the commit alone. */
  async settleAt(commit: string): Promise<void> {
    await this.#git(['clean', '-ffdxq']);
    const { gitDir } = this.#repository;
    const own = join(this.path, '.git');
    removeTree(own);
    for (const folder of ['objects/info', 'refs']) mkdirSync(join(own, folder), { recursive: true });
    writeFileSync(join(own, 'objects/info/alternates'), `${join(gitDir, 'objects')}\n`);
    writeFileSync(join(own, 'HEAD'), `${commit}\n`);
    const format = commit.length > 40 ? 'repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n' : '';
    writeFileSync(join(own, 'config'), `[core]\nhooksPath = /dev/null\n${format}`);
    copyFileSync(this.#index, join(own, 'index'));
    if (existsSync(join(gitDir, 'shallow'))) copyFileSync(join(gitDir, 'shallow'), join(own, 'shallow'));
  }

  /** Stores the files as they are now, and returns their tree. */
  async snapshot(): Promise<string> {
    await this.#git(['add', '--all']);
    return this.#git(['write-tree']);
  }

  async commit(tree: string, parent: string, message: string): Promise<string> {
    const { root } = this.#repository;
    const commit = await git(root, ['commit-tree', '--no-gpg-sign', '-p', parent, '-m', message, tree], {
      env: IDENTITY,
    });
    await Promise.all([keepAlive(root, commit), this.settleAt(commit)]);
    return commit;
  }

  #git(args: string[]): Promise<string> {
    const env = { GIT_DIR: this.#repository.gitDir, GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.#index };
    return git(this.path, [...WHOLE_CHECKOUT, ...args], { env });
  }
}

export async function keepAlive(root: string, commit: string): Promise<void> {
  await git(root, ['update-ref', `refs/gemini-evolve/${commit}`, commit], { env: IDENTITY });
}
