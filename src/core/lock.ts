import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { statePath } from './config.ts';
import { InputError } from './errors.ts';
import { makePrivateFolder } from './stored.ts';
import { fingerprint } from './text.ts';

export class BusyError extends InputError {}

const STALE_MS = 4000;
const POLL_MS = 250;

/** Runs `work` alone among all processes. It waits just long enough to outlast the lock of a killed one. */
export async function withLock<T>(subject: string, busyMessage: string, work: () => T | Promise<T>): Promise<T> {
  const path = statePath('locks', fingerprint(subject));
  makePrivateFolder(dirname(path));
  const release = await lock(path, {
    realpath: false,
    stale: STALE_MS,
    update: 1000,
    retries: { retries: (STALE_MS + 1500) / POLL_MS, factor: 1, minTimeout: POLL_MS },
    // A laptop that slept looks like a lost lock. Writes check the file's bytes as well, so go on.
    onCompromised: () => {},
  }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ELOCKED' ? new BusyError(busyMessage) : error;
  });
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
