import { lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from './errors.ts';
import { entriesOf, realPath } from './paths.ts';
import { atExit } from './shutdown.ts';

export interface Scratch {
  path: string;
  remove(): void;
}

/** A private folder that goes with the process. Those that a killed process left go first. */
export function makeScratch(): Scratch {
  const parent = realPath(tmpdir());
  for (const { name } of entriesOf(parent)) {
    const pid = /^gemini-evolve-(\d+)-\w{6}$/.exec(name)?.[1];
    if (pid && !attempt(() => process.kill(Number(pid), 0))) attempt(() => removeIfOurs(join(parent, name)));
  }
  const path = mkdtempSync(join(parent, `gemini-evolve-${process.pid}-`));
  const forget = atExit(() => removeTree(path));
  return {
    path,
    remove() {
      removeTree(path);
      forget();
    },
  };
}

export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 5, retryDelay: 20 });
}

function removeIfOurs(path: string): void {
  if (lstatSync(path).uid === process.getuid?.()) removeTree(path);
}
