import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../core/lists.ts';
import { appendLine, checkFormat, FORMAT, readLines } from '../core/stored.ts';

interface Line {
  format_version: number;
  key: string;
  value: unknown;
}

export function journalOf(runFolder: string): Journal {
  return new Journal(join(runFolder, 'journal.jsonl'));
}

/** An append-only record of everything that a run paid for or read from outside, so that it can be replayed. */
export class Journal {
  readonly #path: string;
  readonly #past: Map<string, Line[]>;

  constructor(path: string) {
    this.#path = path;
    const lines = readLines<Line>(path).filter((line) => typeof line.key === 'string');
    for (const line of lines) checkFormat(path, line.format_version);
    this.#past = groupBy(lines, ({ key }) => key);
    // Ends a line that a crash tore, which would swallow the next one.
    if (existsSync(path)) appendLine(path, '');
  }

  /** What earlier sittings of the run stored under a key. */
  read<T>(key: string): T[] {
    return (this.#past.get(key) ?? []).map(({ value }) => value as T);
  }

  /** All that earlier sittings stored. */
  everything(): unknown[] {
    return [...this.#past.values()].flat().map(({ value }) => value);
  }

  append(key: string, value: unknown): void {
    appendLine(this.#path, JSON.stringify({ format_version: FORMAT, key, value }));
  }

  /** Reads an input once a run, since the world may have changed by the time it is resumed. */
  async remember<T>(key: string, read: () => T | Promise<T>): Promise<T> {
    const [known] = this.read<T>(key);
    if (known !== undefined) return known;
    const value = await read();
    this.append(key, value);
    return value;
  }
}
