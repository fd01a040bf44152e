import { lstatSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { absolutePath } from '../core/config.ts';
import { InputError, orUndefined } from '../core/errors.ts';
import { uniqueBy } from '../core/lists.ts';
import { ancestors, entriesOf, findGitRoot, isFile, isFolder, isWithin, realPath } from '../core/paths.ts';
import { CONFIG_FOLDERS, holdsHome, userConfigFolders } from '../gemini/place.ts';
import { search } from '../targets/discover.ts';
import { kindOf } from '../targets/load.ts';
import { OTHER_AGENTS_FOLDERS, withImportedProse } from '../targets/other-agents.ts';
import { Project } from './project/project.ts';

/** A folder stands for the files in it, and an instruction file for its imports too. */
export function namedFiles(named: string[]): string[] {
  return uniqueBy(named.map(absolutePath).flatMap(filesAt), realPath);
}

/** The project's files, or else the home's. */
export function defaultFiles(project: string | undefined): string[] {
  const own = project ? targetsBelow(project) : [];
  return own.length ? own : filesOfHome();
}

function filesAt(path: string): string[] {
  if (!orUndefined(() => lstatSync(path)))
    throw new InputError(`${path} does not exist. Check the path; "gemini-evolve discover" lists the files.`);
  if (!isFolder(path)) return isFile(path) && kindOf(path).type === 'instructions' ? withImportedProse(path) : [path];
  const files = filesInFolder(path);
  if (!files.length) throw new InputError(`${path} holds no instruction file, command or skill. Name a file.`);
  return files;
}

function filesInFolder(folder: string): string[] {
  if (holdsHome(folder)) return filesOfHome();
  if (isFile(join(folder, 'SKILL.md'))) return [join(folder, 'SKILL.md')];
  // A folder such as .gemini/commands is searched from the one that holds .gemini.
  const agentFolders = [...CONFIG_FOLDERS, ...OTHER_AGENTS_FOLDERS];
  const config = ancestors(folder, findGitRoot(folder)).find((above) => agentFolders.includes(basename(above)));
  if (!config) return targetsBelow(folder);
  const all = holdsHome(dirname(config)) ? filesOfHome() : targetsBelow(dirname(config));
  return all.filter((path) => isWithin(folder, path));
}

function filesOfHome(): string[] {
  return [...search([], userConfigFolders()).geminis, ...userConfigFolders().flatMap(misplacedSkills)];
}

/** A folder that git ignores holds other people's files, unless it is where the user keeps private ones for an agent. */
function targetsBelow(folder: string): string[] {
  const { geminis, others } = search([folder]);
  const project = new Project(folder);
  const ownerOf = (path: string) => relative(folder, dirname(path)).replace(/(?:^|\/)\..*/, '');
  const misplaced = CONFIG_FOLDERS.flatMap((name) => misplacedSkills(join(folder, name)));
  return [...geminis, ...misplaced, ...others].filter((path) => !project.ignores(ownerOf(path)));
}

/** The CLI looks only one folder deep for a skill, and says nothing of one that lies deeper. */
function misplacedSkills(configFolder: string): string[] {
  const inside = (folder: string) => entriesOf(folder).map(({ name }) => join(folder, name));
  return inside(join(configFolder, 'skills'))
    .filter((group) => !basename(group).startsWith('.') && !isFile(join(group, 'SKILL.md')))
    .flatMap(inside)
    .map((folder) => join(folder, 'SKILL.md'))
    .filter(isFile);
}
