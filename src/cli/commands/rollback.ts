import { rollback } from '../../apply/apply.ts';
import { absolutePath } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { printOut } from '../../report/console.ts';

export async function run(target: string): Promise<number> {
  const path = absolutePath(target);
  const { restored, backup, wasEdited } = await rollback(path);
  printOut(
    restored ? `Restored: ${path}, from ${restored}` : `Removed: ${path}, which that apply had created`,
    'green',
  );
  if (backup) printOut(`Backup: ${backup}`);
  if (wasEdited)
    printOut('The file had been edited since that apply. Those edits are now only in this backup.', 'yellow');
  return EXIT.ok;
}
