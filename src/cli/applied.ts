import { join as shellLine } from 'shlex';
import { printOut } from '../report/console.ts';

export function printApplied(target: string, backup: string): void {
  printOut(`Applied: ${target}`, 'green');
  printOut(`Backup: ${backup}`);
  printOut(`To undo: ${shellLine(['gemini-evolve', 'rollback', target])}`);
}
