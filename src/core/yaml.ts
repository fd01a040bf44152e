import { type LoadOptions, loadAll } from 'js-yaml';

/** A value may be this many times the size of its text, and a little more, once every alias is written out. */
const MOST_EXPANSION = { times: 20, plus: 1_000_000 };

export class RunawayYaml extends Error {}

/** The documents of a YAML text. Aliases of aliases can describe gigabytes in a few lines, and are refused. */
export function loadYaml(text: string, options?: LoadOptions): unknown[] {
  const documents = loadAll(text, options);
  let room = MOST_EXPANSION.times * text.length + MOST_EXPANSION.plus;
  const pending: unknown[] = text.includes('*') ? [documents] : [];
  while (pending.length) {
    const value = pending.pop();
    const parts = typeof value === 'object' && value ? Object.values(value) : [];
    room -= typeof value === 'string' ? value.length : 8 * parts.length;
    if (room < 0) throw new RunawayYaml('its aliases (*name) repeat each other without bounds; write the values out');
    for (const part of parts) pending.push(part);
  }
  return documents;
}
