import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { statePath } from './config.ts';
import { InputError } from './errors.ts';
import { processIdentity } from './owner.ts';
import { atExit } from './shutdown.ts';
import { makePrivateFolder } from './stored.ts';
import { fingerprint } from './text.ts';

export class BusyError extends InputError {}

const TRIES = 12;
const MOST_PAUSE_MS = 150;

/**
 * Runs `work` alone among all processes. The lock lapses only when its owner is gone, however long that is paused.
 * Each contender writes a claim and then looks for others; two that see each other both step back and try again.
 */
export async function withLock<T>(subject: string, busyMessage: string, work: () => T | Promise<T>): Promise<T> {
  const folder = statePath('claims');
  const prefix = `${fingerprint(subject)}.`;
  const own = `${prefix}${[fingerprint(hostname()), process.pid, processIdentity(process.pid), randomUUID()].join('.')}`;
  const release = () => rmSync(join(folder, own), { force: true });
  makePrivateFolder(folder);

  for (let tries = 1; ; tries++) {
    writeFileSync(join(folder, own), '');
    const others = readdirSync(folder).filter((claim) => claim.startsWith(prefix) && claim !== own);
    for (const claim of others.filter(isAbandoned)) rmSync(join(folder, claim), { force: true });
    const rival = others.find((claim) => existsSync(join(folder, claim)));
    if (!rival) break;
    release();
    if (tries === TRIES) {
      const hint = ` It runs on another machine; if it has ended, delete ${join(folder, rival)}.`;
      throw new BusyError(busyMessage + (isOfThisMachine(rival) ? '' : hint));
    }
    await sleep(Math.random() * MOST_PAUSE_MS);
  }
  const forget = atExit(release);
  try {
    return await work();
  } finally {
    release();
    forget();
  }
}

function isOfThisMachine(claim: string): boolean {
  return claim.split('.')[1] === fingerprint(hostname());
}

function isAbandoned(claim: string): boolean {
  const [, , pid, identity] = claim.split('.');
  return isOfThisMachine(claim) && processIdentity(Number(pid)) !== identity;
}
