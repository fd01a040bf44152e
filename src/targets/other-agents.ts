import { basename, dirname, join } from 'node:path';
import { ancestors, isFile } from '../core/paths.ts';
import { importedBy, isProse } from '../gemini/imports.ts';
import { locate } from '../gemini/place.ts';
import { skillsIn } from './skill.ts';

export const OTHER_AGENTS_FILES = ['AGENTS.md', 'CLAUDE.md', 'CLAUDE.local.md'];
export const OTHER_AGENTS_FOLDERS = ['.claude', '.codex', '.cursor', '.github', '.opencode', '.agent'];

/** An instruction file, if it exists, and the rules that it imports. */
export function withImportedProse(path: string): string[] {
  return isFile(path) ? [path, ...importedBy(path).filter(isProse)] : [];
}

/** The instruction files and skills in a folder such as `.claude`. */
export function otherAgentsFilesIn(configFolder: string): string[] {
  return [...instructionsIn(configFolder), ...skillsIn(configFolder)];
}

/** Whether a file stands where another agent looks, or is imported from there. Gemini CLI may load it as well. */
export function isReadByOtherAgent(path: string): boolean {
  if (OTHER_AGENTS_FILES.includes(basename(path))) return true;
  const { root } = locate(path);
  const folders = root ? ancestors(dirname(path), root) : [];
  return folders.some(
    (folder) =>
      OTHER_AGENTS_FOLDERS.includes(basename(folder)) ||
      [folder, join(folder, '.claude')].flatMap(instructionsIn).includes(path),
  );
}

function instructionsIn(folder: string): string[] {
  return OTHER_AGENTS_FILES.flatMap((name) => withImportedProse(join(folder, name)));
}
