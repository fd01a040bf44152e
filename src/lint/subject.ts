import { absolutePath } from '../core/config.ts';
import { explain, orUndefined } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import { textOf } from '../core/text-file.ts';
import { configFolders, locate, type Place } from '../gemini/place.ts';
import { kindOf, loadTarget } from '../targets/load.ts';
import { loads } from '../targets/obstacles.ts';
import { isReadByOtherAgent } from '../targets/other-agents.ts';
import { skillsIn } from '../targets/skill.ts';
import type { Target } from '../targets/target.ts';

/** A file to check, whether or not it opens as a target. */
export interface Subject {
  /** Where Gemini CLI sees it, which for a file that the home links to is in the home. */
  path: string;
  type: string;
  place: Place;
  maxBytes: number;
  fileText: string;
  /** What the model reads. For a command, that is its prompt. */
  text: string;
  target?: Target;
  /** Why there is no `target`. */
  error?: string;
  loaded: boolean;
  /** Only other agents read it. */
  otherAgent: boolean;
}

export function openSubject(named: string): Subject {
  const { target, error } = tryToOpen(installedAs(absolutePath(named)));
  const path = target?.path ?? absolutePath(named);
  const { type, maxBytes } = kindOf(path);
  const fileText = target?.file.text ?? textOf(path);
  const loaded = target !== undefined && loads(target.warnings);
  return {
    path,
    type,
    place: target?.place ?? locate(path),
    maxBytes,
    fileText,
    text: target?.text ?? (type === 'commands' ? '' : fileText),
    target,
    error,
    loaded,
    otherAgent: !loaded && isReadByOtherAgent(path),
  };
}

function tryToOpen(path: string): Pick<Subject, 'target' | 'error'> {
  try {
    // An instruction file that only imports cannot evolve, but nothing is wrong with it.
    return { target: loadTarget(path, { mayBeNew: true }) };
  } catch (error) {
    return { error: explain(error).message };
  }
}

/** Projects share a skill between agents by linking to it from Gemini CLI's folder. */
function installedAs(path: string): string {
  const { root } = locate(path);
  if (!root || kindOf(path).type !== 'skills') return path;
  const installed = orUndefined(() => configFolders({ cwd: root }).flatMap(skillsIn)) ?? [];
  if (installed.includes(path)) return path;
  const real = realPath(path);
  return installed.find((manifest) => realPath(manifest) === real) ?? path;
}
