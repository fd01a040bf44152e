import { groupBy, rankBy } from '../../core/lists.ts';
import { askGit } from './ask-git.ts';
import { PathIndex } from './path-index.ts';

/** Keeps a long history from slowing the check. A path that left before these is judged by its form alone. */
const MOST_COMMITS = 2000;
const MOST_RENAMES_IN_A_ROW = 8;
const STAGED = 'staged';

/** The files that left a repository, and where they went. */
export class History {
  readonly removed: PathIndex;
  readonly #root: string;
  /** The latest commit that removed each file. */
  readonly #removedBy: Map<string, string>;
  readonly #renamesIn = new Map<string, Map<string, string>>();

  constructor(root: string, removedBy = new Map<string, string>()) {
    this.#root = root;
    this.#removedBy = removedBy;
    this.removed = new PathIndex(removedBy.keys());
  }

  static async read(root: string): Promise<History> {
    const removals = ['-z', '--no-renames', '--diff-filter=D', '--name-status'];
    const [staged, committed] = await Promise.all([
      askGit(root, ['diff-index', '--cached', ...removals, 'HEAD', '--']),
      askGit(root, ['rev-list', `--max-count=${MOST_COMMITS}`, 'HEAD', '--']).then(([commits]) =>
        commits ? askGit(root, ['diff-tree', '--stdin', '-r', ...removals], commits) : [],
      ),
    ]);
    const oldestFirst = readChanges([STAGED, ...staged, ...committed]).toReversed();
    return new History(root, new Map(oldestFirst.map(({ from, commit }) => [from, commit])));
  }

  /** The name that each of these files and folders has now, if it was renamed and `exists`. */
  async newNames(paths: string[], exists: (path: string) => boolean): Promise<Map<string, string>> {
    const arrived = new Map<string, string>();
    let underWay = paths.map((path) => ({ path, now: path }));
    for (let step = 0; underWay.length && step < MOST_RENAMES_IN_A_ROW; step++) {
      await this.#readRenames(underWay.flatMap(({ now }) => this.#filesAt(now)));
      underWay = underWay.flatMap(({ path, now }) => {
        const next = this.#nextName(now);
        if (next && exists(next)) arrived.set(path, next);
        return next && !arrived.has(path) ? { path, now: next } : [];
      });
    }
    return arrived;
  }

  #filesAt(path: string): string[] {
    if (this.#removedBy.has(path)) return [path];
    return [...this.#removedBy.keys()].filter((file) => file.startsWith(`${path}/`));
  }

  /** A folder went where at least half of the files went that it last held. */
  #nextName(path: string): string | undefined {
    const all = this.#filesAt(path);
    const last = this.#removedBy.get(all.at(-1) ?? '') ?? '';
    const files = all.filter((file) => this.#removedBy.get(file) === last);
    const places = files.flatMap((file) => {
      const renamed = this.#renamesIn.get(last)?.get(file);
      const inside = file.slice(path.length);
      return renamed?.endsWith(inside) ? renamed.slice(0, renamed.length - inside.length) : [];
    });
    const [most = []] = rankBy([...groupBy(places, (place) => place).values()], ({ length }) => length);
    return 2 * most.length >= files.length ? most[0] : undefined;
  }

  /** Finding renames is slow, so only the commits that removed these files are asked. */
  async #readRenames(files: string[]): Promise<void> {
    const commits = [...new Set(files.flatMap((file) => this.#removedBy.get(file) ?? []))];
    const unread = commits.filter((commit) => !this.#renamesIn.has(commit));
    const made = unread.filter((commit) => commit !== STAGED);
    const renames = ['-z', '-M', '--diff-filter=R', '--name-status'];
    const [staged, committed] = await Promise.all([
      unread.includes(STAGED) ? askGit(this.#root, ['diff-index', '--cached', ...renames, 'HEAD', '--']) : [],
      made.length ? askGit(this.#root, ['diff-tree', '--stdin', '-r', ...renames], `${made.join('\n')}\n`) : [],
    ]);
    const changes = groupBy(readChanges([STAGED, ...staged, ...committed]), ({ commit }) => commit);
    for (const commit of unread)
      this.#renamesIn.set(commit, new Map(changes.get(commit)?.map(({ from, to }) => [from, to])));
  }
}

/** Reads `--name-status -z`: a commit, then for each change `D` and a path, or `R100` and two. */
function readChanges(fields: string[]): { commit: string; from: string; to: string }[] {
  const changes = [];
  let commit = '';
  for (let at = 0; at < fields.length; ) {
    const field = fields[at++] ?? '';
    if (!/^[DR]/.test(field)) commit = field;
    else changes.push({ commit, from: fields[at++] ?? '', to: field === 'D' ? '' : (fields[at++] ?? '') });
  }
  return changes;
}
