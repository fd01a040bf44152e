import { dirname, relative } from 'node:path';
import { ancestors, isWithin } from '../core/paths.ts';
import type { Project } from './project/project.ts';
import type { Subject } from './subject.ts';

/** Where the paths and commands of a text are looked for. Folders are relative to the project's root. */
export interface Scope {
  project: Project;
  /** The file's own folder and each one above it, nearest first. */
  folders: string[];
  /** The one that the agent works in. */
  cwd: string;
  /** For a skill's file, the skill's folder. */
  skillFolder?: string;
  /** False for a skill of the home, which has its own files but serves any project. */
  isInProject: boolean;
}

/** Undefined for the home's instructions and commands: what they name lies in whichever project they are used in. */
export function scopeOf({ path, place, target }: Subject, projectAt: (root: string) => Project): Scope | undefined {
  const skillFolder = target?.folder?.path;
  const root = place.root ?? skillFolder;
  if (!root || !isWithin(root, path)) return undefined;
  const fromRoot = (folder: string) => relative(root, folder);
  return {
    project: projectAt(root),
    folders: ancestors(dirname(path), root).map(fromRoot),
    cwd: fromRoot(place.cwd ?? root),
    skillFolder: skillFolder && fromRoot(skillFolder),
    isInProject: place.root !== undefined,
  };
}

/** Whether each of these `cd`s leads to a folder of the project. After any other, a text speaks of somewhere else. */
export async function staysInProject({ project }: Scope, visited: string[]): Promise<boolean> {
  // A first step of `cd ../server` may lead into a clone beside this one.
  if (/^\.\.\/\w/.test(visited[0] ?? '')) return false;
  const places = visited.map((folder) => folder.replace(/^(?:\.\.?(?:\/|$))+|\/$/g, ''));
  const found = await Promise.all(places.map(async (place) => !place || (await project.find(place)).length > 0));
  return found.every(Boolean);
}
