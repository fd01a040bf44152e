import { dirname, join, relative } from 'node:path';
import ignore from 'ignore';
import { groupBy, rankBy } from '../core/lists.ts';
import { isWithin } from '../core/paths.ts';
import { findSecrets } from '../core/secrets.ts';
import { textOf } from '../core/text-file.ts';
import type { Place } from '../gemini/place.ts';

/** What a task writer is shown of the project. */
export interface ProjectView {
  files: string[];
  excerpts: { path: string; text: string }[];
}

const LISTED_FILES = 150;
const EXCERPTS = { count: 14, characters: 1800 };
/** So many are opened to find them. */
const MOST_READ = 60;
const MANIFEST =
  /^(?:package\.json|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|Gemfile|Makefile|justfile)$/;
const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|swift|rb|php|cs|c|cc|cpp|h|sh|sql|vue|svelte|exs?|scala|lua|tf)$/;

/** `copies` are the files that a trial has, by real path. What `.geminiignore` names, or holds a secret, is not shown. */
export function viewOfProject({ root, cwd }: Place, copies: string[], text: string): ProjectView {
  if (!root || !cwd) return { files: [], excerpts: [] };
  const lists = [...new Set([root, cwd])].map((folder) => ({
    folder,
    rules: ignore().add(textOf(join(folder, '.geminiignore'))),
  }));
  const isShown = (name: string) =>
    !lists.some(({ folder, rules }) => rules.ignores(relative(folder, join(cwd, name))));
  const names = copies.filter((path) => isWithin(cwd, path)).map((path) => path.slice(cwd.length + 1));
  const shallowFirst = rankBy(names, (name) => -name.split('/').length - Number(name.startsWith('.')));

  const mentioned = new Set(text.match(/[\w./-]+\w/g));
  const code = shallowFirst.filter((name) => CODE.test(name) && !name.startsWith('.'));
  const wanted = [
    ...shallowFirst.filter((name) => MANIFEST.test(name)),
    ...code.filter((name) => mentioned.has(name)).slice(0, EXCERPTS.count / 2),
    ...oneFromEachFolder(code),
  ];
  const excerpts = firstOf(new Set(wanted), MOST_READ, isShown)
    .map((path) => ({ path, text: textOf(join(cwd, path)) }))
    .filter((file) => file.text.trim() && !findSecrets(file.text).length)
    .slice(0, EXCERPTS.count)
    .map((file) => ({ ...file, text: file.text.slice(0, EXCERPTS.characters) }));
  const files = new Set([...excerpts.map(({ path }) => path), ...firstOf(shallowFirst, LISTED_FILES, isShown)]);
  return { files: [...files].sort(), excerpts };
}

/** The first file of each folder, the fullest folders first, then the second of each, and so on. */
function oneFromEachFolder(names: string[]): string[] {
  const folders = rankBy([...groupBy(names, dirname).values()], ({ length }) => length).slice(0, MOST_READ);
  return Array.from({ length: EXCERPTS.count }, (_, at) => folders.flatMap((files) => files[at] ?? [])).flat();
}

/** Matching ignore rules is slow, so it stops when it has enough. */
function firstOf(names: Iterable<string>, count: number, isWanted: (name: string) => boolean): string[] {
  const found: string[] = [];
  for (const name of names) if (isWanted(name) && found.push(name) === count) break;
  return found;
}
