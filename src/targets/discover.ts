import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectPaths } from '../core/config.ts';
import { explain, orUndefined } from '../core/errors.ts';
import { rankBy, uniqueBy } from '../core/lists.ts';
import { entriesOf, isFolder, isWithin, OUTPUT_MARK, realPath } from '../core/paths.ts';
import { byteSize } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { CONFIG_FOLDERS, currentProject, userConfigFolders } from '../gemini/place.ts';
import { contextNames } from '../gemini/settings.ts';
import { kindOf, loadTarget, openTarget, TARGET_KINDS } from './load.ts';
import { loads } from './obstacles.ts';
import { OTHER_AGENTS_FILES, OTHER_AGENTS_FOLDERS, otherAgentsFilesIn, withImportedProse } from './other-agents.ts';

export interface DiscoveredTarget {
  type: string;
  path: string;
  size: number;
  maxSize: number;
  /** False if `problems` must be mended before it can evolve. */
  usable: boolean;
  /** Whether Gemini CLI loads it. */
  loaded: boolean;
  /** It is there for another agent, so that it is no problem if Gemini CLI does not load it. */
  otherAgent: boolean;
  problems: string[];
}

/** The files that a search met, each once. */
export interface FoundFiles {
  geminis: string[];
  /** What other agents read, and no file of Gemini CLI's links to or imports. */
  others: string[];
}

/**
 * Gemini CLI's targets in the user's home and in `folders`, each file once. Without `folders`, those of the current
 * project come first, then the home's and those of the project paths.
 */
export function discover(type?: string, folders?: string[]): DiscoveredTarget[] {
  return listed(type, folders, ({ geminis }) => geminis);
}

/** What `discover` finds, and the files that projects keep for other agents. */
export function discoverForAllAgents(type?: string): DiscoveredTarget[] {
  return listed(type, undefined, ({ geminis, others }) => [...geminis, ...others]);
}

function listed(type: string | undefined, folders: string[] | undefined, pick: (found: FoundFiles) => string[]) {
  const current = folders ? undefined : currentProject();
  const found = search(folders ?? [...projectPaths(), ...(current ? [current] : [])], userConfigFolders());
  const others = new Set(found.others);
  const paths = pick(found).filter((path) => !type || kindOf(path).type === type);
  const isCurrent = (path: string) => current && (isWithin(current, path) || isWithin(current, realPath(path)));
  return rankBy(paths, (path) => (isCurrent(path) ? 1 : 0)).map((path) => inspect(path, others.has(path)));
}

/** Looks into `configFolders`, and through all that lies below `folders`. */
export function search(folders: string[], configFolders: string[] = []): FoundFiles {
  const state: Walk = {
    geminis: configFolders.flatMap(targetsIn),
    others: [],
    visited: new Set(userConfigFolders().map(realPath)),
    links: [...folders],
  };
  const names = orUndefined(() => contextNames({})) ?? ['GEMINI.md'];
  // Real folders first, so that a file is listed under its own path rather than a link's.
  for (const link of state.links) walk(link, realPath(link), names, state);
  const geminis = new Set(state.geminis);
  const all = uniqueBy([...state.geminis, ...state.others], realPath);
  return { geminis: all.filter((path) => geminis.has(path)), others: all.filter((path) => !geminis.has(path)) };
}

interface Walk extends FoundFiles {
  visited: Set<string>;
  links: string[];
}

function walk(folder: string, real: string, inherited: string[], state: Walk): void {
  if (state.visited.has(real)) return;
  state.visited.add(real);
  const entries = entriesOf(folder);
  if (entries.some(({ name }) => name === '.target') && isOutput(folder)) return;
  const hasSettings = entries.some(({ name }) => name === '.gemini');
  const names = (hasSettings && orUndefined(() => contextNames({ cwd: folder }))) || inherited;
  for (const entry of entries) {
    const { name } = entry;
    if (names.includes(name)) {
      state.geminis.push(...withImportedProse(join(folder, name)));
    } else if (OTHER_AGENTS_FILES.includes(name)) {
      state.others.push(...withImportedProse(join(folder, name)));
    } else if (name.startsWith('.')) {
      if (CONFIG_FOLDERS.includes(name)) state.geminis.push(...targetsIn(join(folder, name)));
      if (OTHER_AGENTS_FOLDERS.includes(name)) state.others.push(...otherAgentsFilesIn(join(folder, name)));
    } else if (!entry.isFile() && name !== 'node_modules') {
      if (entry.isDirectory()) walk(`${folder}/${name}`, `${real}/${name}`, names, state);
      else if (isFolder(join(folder, name))) state.links.push(join(folder, name));
    }
  }
}

function isOutput(folder: string): boolean {
  return textOf(join(folder, '.gitignore')).startsWith(OUTPUT_MARK);
}

function targetsIn(configFolder: string): string[] {
  return TARGET_KINDS.toReversed().flatMap((kind) => kind.findIn(configFolder));
}

function inspect(path: string, otherAgent: boolean): DiscoveredTarget {
  const { type, maxBytes: maxSize } = kindOf(path);
  const known = { type, path, maxSize, otherAgent };
  const text = otherAgent && type === 'instructions' ? textOf(path) : '';
  // Rules that import nothing always open, and most of the time that opening takes goes to warnings for Gemini CLI.
  if (text.trim() && !text.includes('@'))
    return { ...known, size: byteSize(text), usable: true, loaded: false, problems: [] };
  try {
    const { file, warnings } = openTarget(path);
    const problems = otherAgent ? [] : warnings;
    return { ...known, size: byteSize(file.text), usable: true, loaded: !otherAgent && loads(warnings), problems };
  } catch (error) {
    const problem = explain(error).message.replace(path, basename(path));
    // A file that is empty or only imports cannot evolve, but it loads.
    const warnings = otherAgent ? undefined : orUndefined(() => loadTarget(path, { mayBeNew: true }).warnings);
    const size = orUndefined(() => statSync(path).size) ?? 0;
    return { ...known, size, usable: false, loaded: !!warnings && loads(warnings), problems: [problem] };
  }
}
