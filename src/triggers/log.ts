import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../core/errors.ts';
import { appendLine, writeFile } from '../core/stored.ts';
import { KB, oneLine, printable } from '../core/text.ts';
import { geminiHome } from '../gemini/home.ts';

const MAX_BYTES = 512 * KB;

export function logPaths(): { decisions: string; errors: string } {
  return { decisions: join(geminiHome(), 'evolve.log'), errors: join(geminiHome(), 'evolve-error.log') };
}

/** Adds one line to the log, and returns it. A log that cannot be written stops nothing. */
export function logDecision(trigger: string, text: string): string {
  const line = `${new Date(Date.now()).toISOString().slice(0, 19)}Z ${trigger}: ${printable(oneLine(text, 1000))}`;
  const { decisions, errors } = logPaths();
  for (const path of [decisions, errors]) orUndefined(() => dropOldLines(path));
  orUndefined(() => appendLine(decisions, line));
  return line;
}

function dropOldLines(path: string): void {
  if (statSync(path).size <= MAX_BYTES) return;
  const newer = readFileSync(path).subarray(-MAX_BYTES / 2);
  writeFile(path, newer.subarray(newer.indexOf('\n') + 1));
}
