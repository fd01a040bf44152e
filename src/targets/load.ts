import { existsSync, lstatSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { absolutePath } from '../core/config.ts';
import { InputError } from '../core/errors.ts';
import { isFolder, isWithin, realPath } from '../core/paths.ts';
import type { TextFile } from '../core/text-file.ts';
import { MAX_FILE_BYTES, markedEncoding, readTextFile } from '../core/text-file.ts';
import { geminiHome } from '../gemini/home.ts';
import { userConfigFolders } from '../gemini/place.ts';
import { command } from './command.ts';
import { instructions } from './instructions.ts';
import { skill } from './skill.ts';
import type { Target, TargetKind } from './target.ts';

/** The first kind that claims a path opens it. */
export const TARGET_KINDS: TargetKind[] = [command, skill, instructions];

export function kindOf(path: string): TargetKind {
  return TARGET_KINDS.find((kind) => kind.claims(path)) ?? instructions;
}

/** The target that the user means by a path. An instruction file that `mayBeNew` can be empty, or not exist yet. */
export function loadTarget(named: string, { mayBeNew = false } = {}): Target {
  const path = absolutePath(named);
  const isInstructions = kindOf(path) === instructions && basename(path) !== 'SKILL.md';
  const canBeNew = mayBeNew && isInstructions;
  if (canBeNew && !lstatSync(path, { throwIfNoEntry: false }))
    return { ...targetOf(asTheCliSeesIt(path), { text: '', bytes: Buffer.alloc(0) }), namedAs: path };
  if (!existsSync(path)) {
    const cure = isInstructions ? '--want starts a new one' : 'a command or a skill must exist before it can';
    throw new InputError(
      `${path} does not exist. "gemini-evolve discover" lists the files that can evolve, and ${cure}.`,
    );
  }
  if (isFolder(path)) throw new InputError(`${path} is a folder. Name a file in it, such as GEMINI.md or SKILL.md.`);
  return { ...openTarget(asTheCliSeesIt(path), canBeNew), namedAs: path };
}

/** The job with its target as its agent finds it: for `--agent-command`, at the path that the user named. */
export function forItsAgent<Job extends { target: Target; options: { agentCommand?: string } }>(job: Job): Job {
  const { type, file, maxBytes, namedAs: path = job.target.path } = job.target;
  const form = job.options.agentCommand && kindOf(path).openInPlace?.(path, file.text);
  return form ? { ...job, target: { ...form, type, path, file, maxBytes } } : job;
}

export function openTarget(path: string, mayBeEmpty = false): Target {
  const file = readTextFile(path, MAX_FILE_BYTES);
  if (!file.text.trim() && !mayBeEmpty)
    throw new InputError(`${path} is empty. Write a few rules in it, or say what you want with --want.`);
  const target = targetOf(path, file);
  if (target.onlyImports && !mayBeEmpty) {
    const files = target.onlyImports.map((name) => `\n  ${name}`).join('');
    throw new InputError(
      `${path} only imports other files, so it has no rules to rewrite. Name one of them instead:${files}`,
    );
  }
  return target;
}

export function targetOf(path: string, file: TextFile): Target {
  const kind = kindOf(path);
  const form = kind.open(path, file.text);
  if (kind.misreadEncodings.includes(markedEncoding(file.bytes) ?? ''))
    form.warnings.push('Gemini CLI misreads this file as it is saved. Save it as UTF-8 without a byte-order mark.');
  return { ...form, type: kind.type, path, file, maxBytes: kind.maxBytes };
}

/** A file in a dotfiles repository that the home links to is the user's own, not that repository's. */
function asTheCliSeesIt(path: string): string {
  const folders = userConfigFolders();
  if (folders.some((folder) => isWithin(folder, path))) return path;
  const real = realPath(path);
  if (isWithin(realPath(geminiHome()), real)) return join(geminiHome(), relative(realPath(geminiHome()), real));
  return folders.flatMap(kindOf(path).findIn).find((own) => realPath(own) === real) ?? path;
}
