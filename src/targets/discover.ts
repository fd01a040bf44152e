import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectPaths } from '../core/config.ts';
import { explain, orUndefined } from '../core/errors.ts';
import { uniqueBy } from '../core/lists.ts';
import { entriesOf, isFile, isFolder, OUTPUT_MARK, realPath } from '../core/paths.ts';
import { byteSize } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { importedBy, isProse } from '../gemini/imports.ts';
import { CONFIG_FOLDERS, userConfigFolders } from '../gemini/place.ts';
import { contextNames } from '../gemini/settings.ts';
import { kindOf, openTarget, TARGET_KINDS } from './load.ts';

export interface DiscoveredTarget {
  type: string;
  path: string;
  size: number;
  maxSize: number;
  /** False if `problems` must be mended before it can evolve. */
  usable: boolean;
  problems: string[];
}

/** Every target of the user's home and of the project folders, each file once. */
export function discover(type?: string, folders = projectPaths()): DiscoveredTarget[] {
  const paths = userConfigFolders().flatMap(targetsIn);
  const visited = new Set(userConfigFolders().map(realPath));
  const names = orUndefined(() => contextNames({})) ?? ['GEMINI.md'];
  const links = [...folders];
  // Real folders first, so that a file is listed under its own path rather than a link's.
  for (const link of links) walk(link, realPath(link), names, { paths, visited, links });
  return uniqueBy(paths, realPath)
    .filter((path) => !type || kindOf(path).type === type)
    .map(inspect);
}

interface Walk {
  paths: string[];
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
      const path = join(folder, name);
      if (isFile(path)) state.paths.push(path, ...importedBy(path).filter(isProse));
    } else if (CONFIG_FOLDERS.includes(name)) {
      state.paths.push(...targetsIn(join(folder, name)));
    } else if (!entry.isFile() && name !== 'node_modules' && !name.startsWith('.')) {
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

function inspect(path: string): DiscoveredTarget {
  const { type, maxBytes: maxSize } = kindOf(path);
  try {
    const { file, warnings } = openTarget(path);
    return { type, path, size: byteSize(file.text), maxSize, usable: true, problems: warnings };
  } catch (error) {
    const problem = explain(error).message.replace(path, basename(path));
    return {
      type,
      path,
      size: orUndefined(() => statSync(path).size) ?? 0,
      maxSize,
      usable: false,
      problems: [problem],
    };
  }
}
