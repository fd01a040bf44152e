import { join } from 'node:path';
import { ancestors, isFile } from '../core/paths.ts';
import { geminiHome } from './home.ts';
import type { Place } from './place.ts';
import { contextNames } from './settings.ts';

/** The instruction files that Gemini CLI loads when it starts at a place, nearest first. */
export function contextFiles(place: Place): string[] {
  return contextPaths(place).filter(isFile);
}

/** The same, whether or not they exist. */
export function contextPaths(place: Place): string[] {
  const names = contextNames(place);
  const folders = [...(place.cwd ? ancestors(place.cwd, place.root) : []), geminiHome()];
  return folders.flatMap((folder) => names.map((name) => join(folder, name)));
}
