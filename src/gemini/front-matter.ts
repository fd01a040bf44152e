import { orUndefined } from '../core/errors.ts';
import { loadYaml, RunawayYaml } from '../core/yaml.ts';

export interface FrontMatter {
  name: string;
  description: string;
  /** The lines of every key but the description. */
  rest: string;
  /** False if only Gemini CLI's fallback reads it. Other agents would refuse it. */
  isYaml: boolean;
}

/** Limits of the Agent Skills format. */
const MAX_DESCRIPTION = 1024;
const ANGLE_BRACKETS = /[<>]/;

/** Reads a SKILL.md as Gemini CLI does: as YAML, and failing that line by line. Throws the cause if neither works. */
export function readFrontMatter(text: string): FrontMatter {
  const yaml = /^---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/.exec(text)?.[1];
  if (yaml === undefined) throw new Error('the file must start with it, between two "---" lines');
  const byLines = readLines(yaml);
  const byYaml = readAsYaml(yaml);
  const { name, description } = byYaml ?? byLines;
  if (name === undefined || !description?.trim()) throw new Error('it needs a "name" and a "description"');
  return { name, description, rest: byLines.rest, isYaml: byYaml !== undefined };
}

/** What a rewrite may not do to front matter. A new description must mean the same to every agent that reads it. */
export function frontMatterProblems(before: string, after: string): string[] {
  const old = readFrontMatter(before);
  const now = orUndefined(() => readFrontMatter(after));
  if (!now) return ['the front matter no longer has a name and a description'];
  if (now.rest !== old.rest) return ['a key of the front matter other than "description" changed'];
  const [oldLines, newLines] = [before, after].map((text) => readLines(text.split(/^---[ \t]*$/m)[1] ?? '').written);
  if (oldLines === newLines) return [];
  const isCut = /^[^"'>|].*\s#/s.test(newLines ?? '');
  if (!now.isYaml || isCut) return ['the description must be in double quotes if it holds ": " or " #"'];
  if (now.description.length > MAX_DESCRIPTION) return [`the description is over ${MAX_DESCRIPTION} characters`];
  const gainsBrackets = ANGLE_BRACKETS.test(now.description) && !ANGLE_BRACKETS.test(old.description);
  return gainsBrackets ? ['the description may not hold < or >'] : [];
}

function readAsYaml(yaml: string): { name: string; description: string } | undefined {
  try {
    const { name, description } = loadYaml(yaml)[0] as Record<string, unknown>;
    return typeof name === 'string' && typeof description === 'string' ? { name, description } : undefined;
  } catch (error) {
    if (error instanceof RunawayYaml) throw error;
    return undefined;
  }
}

/** `written` is the description as it stands in the file. It goes on over the lines that start no other key. */
function readLines(yaml: string): { name?: string; description?: string; written: string; rest: string } {
  const lines = yaml.split('\n');
  const valueIn = (line: string) => line.slice(line.indexOf(':') + 1).trim();
  const start = lines.findIndex((line) => /^description[ \t]*:/i.test(line));
  const length = lines.slice(start + 1).findIndex((line) => /^(?:#|[\w-]+[ \t]*:)/.test(line));
  const own = start < 0 ? [] : lines.splice(start, length < 0 ? lines.length : length + 1);
  const written = own
    .map((line, at) => (at ? line.trim() : valueIn(line)))
    .join(' ')
    .trim();
  const name = lines.find((line) => /^name[ \t]*:/i.test(line));
  return {
    name: name && unquoted(valueIn(name)),
    description: start < 0 ? undefined : unquoted(written.replace(/^[>|][-+]? /, '')),
    written,
    rest: lines.join('\n').trim(),
  };
}

function unquoted(value: string): string {
  return /^(["'])(.*)\1$/s.exec(value)?.[2] ?? value;
}
