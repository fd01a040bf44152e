import { join } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { InputError } from '../core/errors.ts';
import { isFile } from '../core/paths.ts';
import { KB, lineAt } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';
import { geminiHome } from './home.ts';
import type { Place } from './place.ts';

type Section = Record<string, unknown>;

/** Gemini CLI's `settings.json`, as far as we look into it. */
export interface Settings {
  context?: Section & { fileName?: string | string[]; fileFiltering?: Section };
  model?: Section & { name?: string };
  tools?: Section & { exclude?: string[]; core?: string[] };
  skills?: Section & { disabled?: string[] };
  general?: Section;
  experimental?: Section;
  modelConfigs?: Section;
  mcp?: Section;
  mcpServers?: Section;
  policyPaths?: string[];
  adminPolicyPaths?: string[];
  [section: string]: unknown;
}

export function readSettings(path: string): Settings {
  if (!isFile(path)) return {};
  const { text } = readTextFile(path, 1024 * KB);
  const errors: ParseError[] = [];
  const settings = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = lineAt(text, first.offset);
    throw new InputError(`${path}, line ${line}: not valid JSON (${printParseErrorCode(first.error)}). Mend it.`);
  }
  return settings ?? {};
}

/** The user's settings, with those of the project's that only choose what is read or take tools away. */
export function settingsAt({ cwd }: Place): Settings {
  const user = readSettings(join(geminiHome(), 'settings.json'));
  const project = cwd ? readSettings(join(cwd, '.gemini', 'settings.json')) : {};
  return {
    ...user,
    context: { ...user.context, ...project.context },
    model: { ...user.model, name: project.model?.name ?? user.model?.name },
    skills: { ...user.skills, disabled: [user.skills?.disabled ?? [], project.skills?.disabled ?? []].flat() },
    tools: { ...user.tools, exclude: [user.tools?.exclude ?? [], project.tools?.exclude ?? []].flat() },
  };
}

/** The names of the files that the CLI loads as instructions. */
export function contextNames(place: Place): string[] {
  const named = [settingsAt(place).context?.fileName].flat().filter((name) => typeof name === 'string');
  return [...new Set([...named, 'GEMINI.md'])];
}
