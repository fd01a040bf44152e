import { chmodSync, lstatSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from './errors.ts';
import { entriesOf, realPath } from './paths.ts';
import { atExit } from './shutdown.ts';

export interface Scratch {
  path: string;
  remove(): void;
}

/** A private folder that goes with the process. */
export function makeScratch(): Scratch {
  const path = mkdtempSync(join(realPath(tmpdir()), `gemini-evolve-${process.pid}-`));
  const forget = atExit(() => removeTree(path));
  return {
    path,
    remove() {
      removeTree(path);
      forget();
    },
  };
}

/** Removes the scratch folders of processes that were killed. They may hold copies of a login. */
export function sweepScratch(): void {
  for (const { name } of entriesOf(tmpdir())) {
    const pid = /^gemini-evolve-(\d+)-\w{6}$/.exec(name)?.[1];
    if (pid && !orUndefined(() => process.kill(Number(pid), 0))) orUndefined(() => removeIfOurs(join(tmpdir(), name)));
  }
}

export function removeTree(path: string): void {
  const remove = () => rmSync(path, { recursive: true, force: true, maxRetries: 5, retryDelay: 20 });
  try {
    remove();
  } catch {
    unlockFolders(path);
    remove();
  }
}

/** Tools such as Go's module cache leave read-only folders, which cannot be emptied. Links are not followed. */
function unlockFolders(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const entry of entriesOf(path)) if (entry.isDirectory()) unlockFolders(join(path, entry.name));
}

function removeIfOurs(path: string): void {
  if (lstatSync(path).uid === process.getuid?.()) removeTree(path);
}
