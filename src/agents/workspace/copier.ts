import { accessSync, closeSync, constants, existsSync, lstatSync, openSync, readSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { InputError, orUndefined } from '../../core/errors.ts';
import { gitPaths } from '../../core/git.ts';
import { memoized } from '../../core/lists.ts';
import { entriesOf, isFile, isWithin, realPath, stampOf } from '../../core/paths.ts';
import { grouped, KB } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import { holdsHome, repositoryOf } from '../../gemini/place.ts';
import type { AgentOptions } from '../agent.ts';

const MAX_FILES = 200_000;
/** A larger file is data or build output, which no task needs. */
const MAX_BYTES = 20 * KB * KB;
const BACKUP = /\.\d{8}_\d{6}\.bak$/;
const DATA_FILE = /\.(?:jsonl?|ndjson|[ct]sv|ya?ml|txt)$/i;
/** The first rows of a task file name both the request and what is expected of it. */
const TASK_FILE_SIGNS = [
  /task[_ -]?input|"skill_name"|"evals"\s*:\s*\[|"should_trigger"|__expected|llm-rubric/i,
  /expect|checks|assert|should_|\brule\b/i,
];

/** A file or link that a trial may have. */
export interface Copyable {
  path: string;
  /** Changes when the file does. */
  stamp?: string;
  /** For a link: where it leads, which is inside the boundary. */
  linksTo?: string;
}

/** Whether a path below a project could set up the CLI, start a program or hold a key. */
export function configuresCli(path: string): boolean {
  return (
    /(?:^|\/)(?:\.git(?:\/|$)|\.env(?:\.(?!example$|sample$|template$)[^/]*)?$)/i.test(path) ||
    /(?:^|\/)\.gemini\/(?!commands\/|skills\/|(?!agents\/).*\.md$)/i.test(path)
  );
}

/** Decides what is copied for trials, be it of a project, a skill, the commands or an extension. */
export class Copier {
  readonly #hidden: string[];

  /** These two files hold the answers and another version of the text. */
  constructor({ evalDataset, against }: Pick<AgentOptions, 'evalDataset' | 'against'>) {
    this.#hidden = [evalDataset, against].flatMap((path) => (path ? realPath(path) : []));
  }

  /** The files of a folder, without what is ignored, configures the CLI, is ours, or links out of `boundary`. */
  async filesIn(folder: string, boundary = folder): Promise<Copyable[]> {
    if (holdsHome(folder)) return [];
    const [real, realBoundary] = [realPath(folder), realPath(boundary)];
    const names = await unignoredNames(real);
    if (names.length > MAX_FILES) {
      throw new InputError(
        `${folder} has ${grouped(names.length)} files; the limit is ${grouped(MAX_FILES)}. Add build output to .gitignore.`,
      );
    }
    const isOurs = memoized(
      (below: string): boolean => below !== '.' && (isRunFolder(join(real, below)) || isOurs(dirname(below))),
    );
    return names.sort().flatMap((name): Copyable | [] => {
      if (configuresCli(name) || isOurs(dirname(name))) return [];
      const [path, file] = [`${folder}/${name}`, `${real}/${name}`];
      const stats = orUndefined(() => lstatSync(file));
      if (!stats?.isSymbolicLink()) return this.#admits(file, stats) ? { path, stamp: stampOf(stats) } : [];
      const end = realPath(file);
      const inside = relative(realBoundary, end);
      const staysInside = end !== file && isWithin(realBoundary, end) && !configuresCli(inside);
      return staysInside ? { path, linksTo: join(boundary, inside) } : [];
    });
  }

  /** For a file that the CLI loads by itself, ignored or not, and through any link. */
  admits(path: string): boolean {
    return this.#admits(
      realPath(path),
      orUndefined(() => statSync(path)),
    );
  }

  /** Whether a file is a backup of ours, or one of those that the run was given. */
  hides(real: string): boolean {
    return BACKUP.test(real) || this.#hidden.includes(real);
  }

  #admits(real: string, stats: { isFile(): boolean; size: number } | undefined): boolean {
    if (!stats?.isFile() || stats.size > MAX_BYTES || this.hides(real)) return false;
    const isReadable = orUndefined(() => accessSync(real, constants.R_OK) ?? true);
    return Boolean(isReadable) && !isTaskFile(real);
  }
}

/** A folder of a target's runs, or one run that was moved out of it. */
function isRunFolder(folder: string): boolean {
  const has = (name: string) => existsSync(`${folder}/${name}`);
  return (has('.target') && isFile(`${folder}/.target`)) || (has('run.json') && has('options.json'));
}

function isTaskFile(path: string): boolean {
  if (!DATA_FILE.test(path)) return false;
  const head = Buffer.alloc(8 * KB);
  const file = openSync(path, 'r');
  const length = readSync(file, head);
  closeSync(file);
  // Without its zero bytes, UTF-16 reads well enough.
  const text = head.toString('latin1', 0, length).replaceAll('\0', '');
  return TASK_FILE_SIGNS.every((sign) => sign.test(text));
}

async function unignoredNames(folder: string): Promise<string[]> {
  if (!repositoryOf(folder)) return walk(folder, '', []);
  const list = (...flags: string[]) => gitPaths(folder, ['ls-files', '-z', '--cached', '--exclude-standard', ...flags]);
  // The CLI refuses a file that .gitignore names even if git tracks it.
  const [listed, ignored] = await Promise.all([list('--others'), list('--ignored').then((names) => new Set(names))]);
  return [...new Set(listed)].filter((name) => !ignored.has(name) && !name.endsWith('/'));
}

/** Outside git. Nothing says there which dot-files are meant to be shared, so none is. */
function walk(root: string, below: string, inherited: { below: string; rules: Ignore }[]): string[] {
  const own = textOf(join(root, below, '.gitignore'));
  const lists = own ? [...inherited, { below, rules: ignore().add(own) }] : inherited;
  return entriesOf(join(root, below)).flatMap((entry) => {
    const name = below + entry.name + (entry.isDirectory() ? '/' : '');
    const isLeftOut = entry.name === 'node_modules' || (entry.name.startsWith('.') && entry.name !== '.geminiignore');
    if (isLeftOut || lists.some((list) => list.rules.ignores(name.slice(list.below.length)))) return [];
    return entry.isDirectory() ? walk(root, name, lists) : name;
  });
}
