import { join as shellLine } from 'shlex';
import { say } from '../report/console.ts';

export function sayApplied(target: string, backup: string): void {
  say(`Applied: ${target}`, 'green');
  say(`Backup: ${backup}`);
  say(`To undo: ${shellLine(['gemini-evolve', 'rollback', target])}`);
}
