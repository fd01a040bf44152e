import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore from 'ignore';
import { orUndefined } from '../../core/errors.ts';
import { memoized, once } from '../../core/lists.ts';
import { ancestors, entriesOf, isWithin, realPath } from '../../core/paths.ts';
import { textOf } from '../../core/text-file.ts';
import { askGit } from './ask-git.ts';
import { History } from './history.ts';
import { readPackage } from './packages.ts';
import { PathIndex } from './path-index.ts';
import { readRecipes } from './recipes.ts';

/** Outside git, a folder can be anything, such as all of a user's downloads. */
const MOST_WALKED = 200_000;

/** What a project has. Paths are relative to its root, and each answer is worked out once, when it is first needed. */
export class Project {
  readonly root: string;
  readonly isRepository: boolean;
  readonly history = once(async () => (this.isRepository ? History.read(this.root) : new History(this.root)));
  /** Also what git tracks and the disk lacks. */
  readonly listed = once(() => this.#list());
  readonly packageAt = memoized((path: string) => readPackage(this.root, path));
  readonly recipesIn = memoized((path: string) => readRecipes(join(this.root, path)));
  readonly #ignoreRules = memoized((file: string) => ignore().add(textOf(file)));
  /** A sparse checkout leaves these off the disk. */
  #sparse = new PathIndex([]);

  constructor(root: string) {
    this.root = root;
    this.isRepository = existsSync(join(root, '.git'));
  }

  startReading(): void {
    if (this.isRepository) void Promise.all([this.listed(), this.history()]);
  }

  has(path: string): boolean {
    const stats = orUndefined(() => lstatSync(join(this.root, path), { throwIfNoEntry: false }));
    return stats !== undefined || this.#sparse.has(path);
  }

  /** The files or folders that exist and whose path ends in `tail`. */
  async find(tail: string): Promise<string[]> {
    return (await this.listed()).endingIn(tail).filter((path) => this.has(path));
  }

  /** Where `path` leads from the folder `from`, unless that is out of the project. */
  resolve(from: string, path: string): string | undefined {
    const absolute = join(this.root, from, path);
    return isWithin(this.root, absolute) ? relative(this.root, absolute) : undefined;
  }

  /** Whether git would ignore it, as a file or as a folder. */
  ignores(path: string): boolean {
    if (!path) return false;
    const absolute = join(this.root, path);
    const lists = ancestors(dirname(absolute), this.root).map((folder) => ({ folder, file: '.gitignore' }));
    return [...lists, { folder: this.root, file: '.git/info/exclude' }].some(({ folder, file }) =>
      ['', '/'].some((end) =>
        orUndefined(() => this.#ignoreRules(join(folder, file)).ignores(relative(folder, absolute) + end)),
      ),
    );
  }

  /** Whether it lies in a submodule, in another repository, or behind a link that leaves the project. */
  isForeign(path: string): boolean {
    const absolute = join(this.root, path);
    const submodules = textOf(join(this.root, '.gitmodules')).match(/(?<=^[ \t]{0,8}path ?= ?)\S.*/gm) ?? [];
    return (
      submodules.some((folder) => isWithin(join(this.root, folder), absolute)) ||
      ancestors(absolute, this.root).some((folder) => folder !== this.root && existsSync(join(folder, '.git'))) ||
      !isWithin(realPath(this.root), realPath(absolute))
    );
  }

  async #list(): Promise<PathIndex> {
    const args = ['ls-files', '-z', '-t', '--cached', '--others', '--exclude-standard'];
    const tagged = this.isRepository ? await askGit(this.root, args) : [];
    const untagged = (entries: string[]) => entries.map((entry) => entry.slice(2));
    this.#sparse = new PathIndex(untagged(tagged.filter((entry) => entry.startsWith('S'))));
    return new PathIndex(tagged.length ? untagged(tagged) : walk(this.root));
  }
}

function walk(root: string): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    if (files.length > MOST_WALKED) break;
    for (const entry of entriesOf(join(root, folder))) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!/^(?:node_modules|\.git|\.?venv)$/.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return files;
}
