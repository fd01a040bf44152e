import { join as shellLine } from 'shlex';
import { printOut } from '../report/console.ts';
import type { Run } from '../runs/store.ts';

export function printApplied(target: string, backup: string | undefined): void {
  printOut(`Applied: ${target}`, 'green');
  printOut(`Backup: ${backup ?? 'none, since the file is new'}`);
  printOut(`To undo: ${shellLine(['gemini-evolve', 'rollback', target])}`);
}

export function describeWaiting({ id, target }: Run): string {
  return `${shellLine(['gemini-evolve', 'apply', id])}  (${target})`;
}
