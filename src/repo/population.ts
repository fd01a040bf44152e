import { existsSync } from 'node:fs';
import { z } from 'zod';
import { InputError, orUndefined } from '../core/errors.ts';
import { git } from '../core/git.ts';
import { writeFile } from '../core/stored.ts';
import { KB } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';

const VERSION = 1;
const MAX_BYTES = 100 * KB * KB;

const commitId = z.string().regex(/^[0-9a-f]{40}(?:[0-9a-f]{24})?$/, 'must be a full commit id');
const solution = z.looseObject({
  commit: commitId,
  parent: z.union([commitId, z.literal('')]).nullish(),
  /** Null if its evaluation failed. */
  score: z.number().nullish(),
  evaluated: z.boolean(),
});
const dataFile = z.looseObject({
  version: z.literal(VERSION, `must be ${VERSION}; a later one needs a later release`),
  solutions: z.array(solution),
});

export type Solution = z.infer<typeof solution>;
export type Scored = Solution & { score: number };

/** The commits so far, as the `--data` file holds them. */
export class Population {
  readonly solutions: Solution[];
  /** Those with a score, best first; of equals, the older. */
  readonly ranked: Scored[];
  /** Every tree that was met, so that none is evaluated twice. */
  readonly trees = new Set<string>();
  readonly #byCommit: Map<string, Solution>;
  readonly #path: string;
  readonly #sign: number;
  readonly #head: string;
  /** Each solution's JSON, made once, so that a save costs little more than the write. */
  readonly #lines = new Map<Solution, string>();

  private constructor(path: string, { solutions, ...rest }: z.infer<typeof dataFile>, minimize: boolean) {
    this.#path = path;
    this.#sign = minimize ? -1 : 1;
    this.#head = JSON.stringify(rest).slice(0, -1);
    this.solutions = solutions;
    this.#byCommit = new Map(solutions.map((one) => [one.commit, one]));
    this.ranked = solutions.filter(isScored).sort((a, b) => this.#sign * (b.score - a.score));
    for (const one of solutions) this.#lines.set(one, JSON.stringify(one));
  }

  /** A file that is damaged, or from another repository, is an error and stays as it is. */
  static async open(path: string, root: string, minimize: boolean): Promise<Population> {
    const population = new Population(path, read(path), minimize);
    const { solutions } = population;
    const input = solutions.map(({ commit }) => `${commit}^{tree}\n`).join('');
    const trees = input ? (await git(root, ['cat-file', '--batch-check=%(objectname)'], { input })).split('\n') : [];
    const missing = solutions[trees.findIndex((line) => line.includes(' '))];
    if (missing)
      throw new InputError(
        `${path} belongs to another repository: ${root} has no commit ${missing.commit}. Run there, or name another --data file.`,
      );
    for (const tree of trees) population.trees.add(tree);
    return population;
  }

  get(commit: string | null | undefined): Solution | undefined {
    return this.#byCommit.get(commit ?? '');
  }

  isBetter(score: number, than: number): boolean {
    return this.#sign * (score - than) > 0;
  }

  /** Adds a solution, or gives a stored one its new score, and saves. */
  record(commit: string, parent: string | null, score: number | null): Solution {
    const known = this.get(commit);
    const one = Object.assign(known ?? { commit, parent }, { score, evaluated: true });
    if (!known) this.solutions.push(one);
    const oldPlace = known ? this.ranked.indexOf(known as Scored) : -1;
    if (oldPlace >= 0) this.ranked.splice(oldPlace, 1);
    if (isScored(one))
      this.ranked.splice(this.ranked.findLastIndex((other) => !this.isBetter(one.score, other.score)) + 1, 0, one);
    this.#byCommit.set(commit, one);
    this.#lines.set(one, JSON.stringify(one));
    writeFile(this.#path, `${this.#head},"solutions":[\n${[...this.#lines.values()].join(',\n')}\n]}\n`, 'keep');
    return one;
  }

  /** A solution and its ancestors, oldest first. */
  lineage(last: Solution): Solution[] {
    const line = new Set<Solution>();
    for (let one: Solution | undefined = last; one && !line.has(one); one = this.get(one.parent)) line.add(one);
    return [...line].reverse();
  }
}

export function isScored(one: Solution): one is Scored {
  return one.evaluated && typeof one.score === 'number';
}

function read(path: string): z.infer<typeof dataFile> {
  // An empty file, as mktemp makes, holds nothing that could be lost.
  const text = existsSync(path) ? readTextFile(path, MAX_BYTES).text : '';
  if (!text.trim()) return { version: VERSION, solutions: [] };
  const json = orUndefined(() => JSON.parse(text));
  const { data, error } = dataFile.safeParse(json);
  if (data) return data;
  const { path: field = [], message } = error.issues[0] ?? {};
  const cause = json === undefined ? 'it is not valid JSON' : `${field.join('.') || 'its content'}: ${message}`;
  throw new InputError(`${path} is damaged (${cause}), and was left as it is. Mend it, or name another --data file.`);
}
