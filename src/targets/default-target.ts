import { join } from 'node:path';
import { orUndefined } from '../core/errors.ts';
import { isFile } from '../core/paths.ts';
import { contextFiles } from '../gemini/context-files.ts';
import { geminiHome } from '../gemini/home.ts';
import { currentProject } from '../gemini/place.ts';
import { openTarget } from './load.ts';
import { OTHER_AGENTS_FILES } from './other-agents.ts';

/** The nearest instruction file of the project that the user stands in, or else the global one, which may not exist. */
export function defaultTargetPath({ forOtherAgent }: { forOtherAgent: boolean }): string {
  const root = currentProject();
  const others = forOtherAgent && root ? OTHER_AGENTS_FILES.map((name) => join(root, name)).filter(isFile) : [];
  const [path = join(geminiHome(), 'GEMINI.md')] = [
    ...others,
    ...contextFiles(root ? { root, cwd: process.cwd() } : {}),
  ];
  // A GEMINI.md that only imports AGENTS.md stands for that file.
  const [imported, ...more] = orUndefined(() => openTarget(path, true).onlyImports) ?? [];
  return imported && !more.length && isFile(imported) ? imported : path;
}
