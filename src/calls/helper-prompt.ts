import { jsonrepair } from 'jsonrepair';
import { z } from 'zod';
import { orUndefined } from '../core/errors.ts';

export const ROLE_LINE = 'gemini-evolve role: ';
export const PROBE_PROMPT = `${ROLE_LINE}doctor\n\nReply with the one word: ready`;

/** No reply that was meant has more, and each costs time. */
const MOST_VALUES = 1000;
const MAX_REPAIRED = 100_000;

const TAGS =
  'current_text|new_text|other_text|imported_text|project_files|excerpt|rules|case|task|expected|answer|feedback|trace|diff|request|follow_up|edits|edit|find|replace';
const ANY_TAG = new RegExp(`<(\\\\*/?(?:${TAGS})>)`, 'g');
const ESCAPED_TAG = new RegExp(`<\\\\(\\\\*/?(?:${TAGS})>)`, 'g');
const ESCAPED_IN_JSON = new RegExp(`<\\\\+(/?(?:${TAGS})>)`, 'g');

/** Puts text between tags. A tag of ours inside it gains a backslash, so that it cannot close or open one. */
export function quote(tag: string, text: string): string {
  return `<${tag}>\n${text.replace(ANY_TAG, '<\\$1')}\n</${tag}>`;
}

export function unquote(text: string): string {
  return text.replace(ESCAPED_TAG, '<$1');
}

/** Paragraphs, without those that do not apply. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** The last JSON value of a reply that fits the schema. Prose and fences are tolerated; a cut-off reply is not. */
export function readJson<T>(reply: string, schema: z.ZodType<T>): T | undefined {
  const opening = /\[\s*(?:[{"\]]|$)|\{\s*(?:["'}]|\w+\s*:|$)/g;
  let found: T | undefined;
  let left = MOST_VALUES;
  for (let match = opening.exec(reply); match; match = opening.exec(reply)) {
    const end = endOfValue(reply, match.index);
    if (end === undefined || !left--) return undefined;
    const json = reply.slice(match.index, end).replace(ESCAPED_IN_JSON, '<$1');
    const value =
      orUndefined(() => JSON.parse(json)) ??
      orUndefined(() => json.length < MAX_REPAIRED && JSON.parse(jsonrepair(json)));
    found = schema.safeParse(value).data ?? found;
    opening.lastIndex = end;
  }
  return found;
}

/** Whether a text has a JSON object or array in it, with nothing mended. */
export function holdsJson(text: string): boolean {
  const starts = [...text.matchAll(/\{\s*["}]|\[/g)].slice(0, MOST_VALUES / 10);
  return starts.some(
    ({ index }) => orUndefined(() => JSON.parse(text.slice(index, endOfValue(text, index) ?? index))) !== undefined,
  );
}

function endOfValue(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (inString && char === '\\') at++;
    else if (char === '"') inString = !inString;
    else if (!inString && (char === '{' || char === '[')) depth++;
    else if (!inString && (char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}

/** A list of such items, also where a model wrapped it in an object. Items that do not fit are passed over. */
export function readJsonList<T>(reply: string, item: z.ZodType<T>): T[] | undefined {
  const list = z.unknown().transform((value, context) => {
    const wrapped =
      Array.isArray(value) || item.safeParse(value).success
        ? undefined
        : Object.values(value ?? {}).find(Array.isArray);
    const given: unknown[] = wrapped ?? [value].flat();
    const items = given.flatMap((one) => item.safeParse(one).data ?? []);
    if (given.length && !items.length) context.addIssue('no item fits');
    return items;
  });
  // An empty list counts only where it ends a line and no item follows: elsewhere, "[]" is an aside.
  const isEmpty = /\[\s{0,9}\][`. ]{0,9}$/m.test(reply) && !reply.includes('{');
  return isEmpty
    ? []
    : readJson(
        reply,
        list.refine(({ length }) => length > 0),
      );
}

export function numbered(lines: string[]): string {
  return lines.map((line, at) => `${at + 1}. ${line}`).join('\n');
}
