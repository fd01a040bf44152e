import { rmSync } from 'node:fs';
import { statePath } from '../core/config.ts';
import { orUndefined } from '../core/errors.ts';
import { processIdentity } from '../core/owner.ts';
import { entriesOf, isFolder } from '../core/paths.ts';
import { atExit } from '../core/shutdown.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import { fingerprint } from '../core/text.ts';

// A hook lives in its repository and a watcher in its process. These records let `trigger status` find them.

interface Watcher {
  pid: number;
  identity: string | undefined;
  folder: string;
}

export function recordHook(root: string): void {
  writeRecord(statePath('hooks', `${fingerprint(root)}.json`), { root });
}

/** The repositories that ever had a hook installed, if they are still there. */
export function recordedHooks(): string[] {
  return recordsIn<{ root: string }>('hooks')
    .map(({ root }) => root)
    .filter(isFolder);
}

export function recordWatcher(folder: string): void {
  const path = statePath('watchers', `${process.pid}.json`);
  writeRecord(path, { pid: process.pid, identity: processIdentity(process.pid), folder });
  atExit(() => rmSync(path, { force: true }));
}

export function runningWatchers(): Watcher[] {
  return recordsIn<Watcher>('watchers').filter(({ pid, identity }) => processIdentity(pid) === identity);
}

function recordsIn<T>(kind: string): T[] {
  return entriesOf(statePath(kind)).flatMap(
    ({ name }) => orUndefined(() => readRecord<T>(statePath(kind, name))) ?? [],
  );
}
