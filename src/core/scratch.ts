import { chmodSync, lstatSync, mkdtempSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { orUndefined } from './errors.ts';
import { entriesOf, realPath } from './paths.ts';
import { atExit } from './shutdown.ts';

const REMOVAL_TRIES = 6;
const SLASH = Buffer.from('/');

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

/** Removes a file, or a folder with all that it holds. A link is removed, and never followed. */
export function removeTree(path: string | Buffer): void {
  for (let triesLeft = REMOVAL_TRIES - 1; ; triesLeft--) {
    try {
      const stats = orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
      if (stats) (stats.isDirectory() ? removeFolder : unlinkSync)(path);
      return;
    } catch (error) {
      // A program that was just killed may still have been writing there.
      if (!triesLeft) throw error;
    }
  }
}

/** Names are bytes, since one that is not valid UTF-8 could not be found again as text. */
function removeFolder(folder: string | Buffer): void {
  // Tools such as Go's module cache leave read-only folders, which cannot be emptied.
  chmodSync(folder, 0o700);
  const prefix = Buffer.concat([Buffer.from(folder), SLASH]);
  for (const entry of readdirSync(folder, { withFileTypes: true, encoding: 'buffer' }))
    (entry.isDirectory() ? removeFolder : unlinkSync)(Buffer.concat([prefix, entry.name]));
  rmdirSync(folder);
}

function removeIfOurs(path: string): void {
  if (lstatSync(path).uid === process.getuid?.()) removeTree(path);
}
