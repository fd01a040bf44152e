import { join as shellLine } from 'shlex';
import { printOut } from '../report/console.ts';

export function printApplied(target: string, backup: string | undefined): void {
  printOut(`Applied: ${target}`, 'green');
  printOut(`Backup: ${backup ?? 'none, since the file is new'}`);
  printOut(`To undo: ${shellLine(['gemini-evolve', 'rollback', target])}`);
}
