import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { parse } from '@decimalturn/toml-patch';
import { lineAt } from '../../core/text.ts';
import { obstacleIn } from '../../targets/obstacles.ts';
import type { Finding } from '../finding.ts';
import type { Subject } from '../subject.ts';

/** The CLI cuts a longer part of a command's name, and ends it in three dots. */
const LONGEST_NAME = 50;

/** Why Gemini CLI does not load a file, or loads it under a name that its owner would not expect. */
export function loadingProblems(subject: Subject): Finding[] {
  const { path, type, target, error, otherAgent, fileText } = subject;
  const isEmpty = target ? !fileText.trim() && existsSync(path) : error?.startsWith(`${path} is empty.`);
  // Another agent has rules of its own for front matter, but it too must be able to read the file.
  if (otherAgent) return error && !fileText && !isEmpty ? [cannotOpen(error, path)] : [];
  if (isEmpty)
    return [{ line: 1, kind: 'empty', message: 'The file is empty.', cure: 'Write its text, or remove it.' }];
  if (!target) return [cannotOpen(error ?? '', path)];
  return [
    ...target.warnings
      .filter(obstacleIn)
      .map((warning) => fromMessage(warning.replace(/; it is measured as .*?\.(?= [A-Z])/, '.'))),
    ...(type === 'commands' ? [...badDescription(fileText), ...commandName(subject)] : []),
    ...(type === 'skills' ? skillName(subject) : []),
  ];
}

function cannotOpen(error: string, path: string): Finding {
  // The parser quotes the line, which may hold a credential.
  const [, line, reason] = /Error parsing TOML \((\d+), \d+\):(?:.* \^+ ([A-Za-z ]*[a-z]))?/.exec(error) ?? [];
  if (!line) return fromMessage(error.replace(`${path} `, 'The file ').replace(' Mend it first.', ' Correct it.'));
  const message = `This is not valid TOML${reason ? ` (${reason})` : ''}, so Gemini CLI cannot run the command.`;
  return { line: Number(line), kind: 'not-loaded', message, cure: 'Correct this line.' };
}

/** A target's warnings and errors give the cause in their first sentence, and the cure after it. */
function fromMessage(text: string): Finding {
  const [message = text, ...cure] = text.split(/(?<=\.) (?=[A-Z"])/);
  const kind = obstacleIn(text) === 'shadowed' ? 'shadowed' : 'not-loaded';
  return { line: 1, kind, message, cure: cure.join(' ') || 'Correct it.' };
}

function badDescription(fileText: string): Finding[] {
  const { description = '' } = parse(fileText);
  if (typeof description === 'string') return [];
  const message = 'The description is not text, so Gemini CLI skips the command.';
  return [{ line: lineOfKey(fileText, 'description'), kind: 'not-loaded', message, cure: 'Put it in quotes.' }];
}

function commandName({ path, loaded }: Subject): Finding[] {
  const parts =
    /\/commands\/(.*)\.toml$/.exec(path.slice(Math.max(0, path.lastIndexOf('/.gemini/'))))?.[1]?.split('/') ?? [];
  const name = parts
    .map((part) => part.replace(/[^\w.-]/g, '_'))
    .map((part) => (part.length > LONGEST_NAME ? `${part.slice(0, LONGEST_NAME - 3)}...` : part))
    .join(':');
  if (!loaded || name === parts.join(':')) return [];
  const cure = `Rename the file: use only A to Z, digits, "_", "-" and ".", and at most ${LONGEST_NAME} of them.`;
  return [{ line: 1, kind: 'other-name', message: `The command runs as /${name}, not as /${parts.join(':')}.`, cure }];
}

function skillName({ path, target, fileText }: Subject): Finding[] {
  const folder = basename(dirname(path));
  const name = target?.skillName;
  // A SKILL.md may stand directly in the folder for skills.
  if (basename(path) !== 'SKILL.md' || folder === 'skills' || name === folder) return [];
  const message = `The skill runs as "${name}", but its folder is "${folder}".`;
  return [{ line: lineOfKey(fileText, 'name'), kind: 'other-name', message, cure: 'Give both the same name.' }];
}

function lineOfKey(fileText: string, key: string): number {
  return lineAt(fileText, Math.max(0, fileText.search(new RegExp(`^${key}\\b`, 'im'))));
}
