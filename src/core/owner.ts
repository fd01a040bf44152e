import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { orUndefined } from './errors.ts';
import { fingerprint } from './text.ts';

/**
 * Names a running process for as long as it lives. An id alone would not do, since the system hands it out again.
 * Undefined if no such process runs.
 */
export function processIdentity(pid: number): string | undefined {
  const started = orUndefined(() => (process.platform === 'linux' ? startOnLinux(pid) : startByPs(pid)));
  return started && fingerprint([pid, started]);
}

function startOnLinux(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // The program's name may hold spaces. After it come the state and, 19 fields later, the start time.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const bootId = orUndefined(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  return fields[0] === 'Z' ? undefined : `${bootId} ${fields[19]}`;
}

function startByPs(pid: number): string {
  return execFileSync('/bin/ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env: { TZ: 'UTC' } }).trim();
}
