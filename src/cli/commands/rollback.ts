import { rollback, wasEditedSinceApply } from '../../apply/apply.ts';
import { absolutePath } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { printOut } from '../../report/console.ts';
import { canAsk, confirm } from '../questions.ts';

export async function run(target: string): Promise<number> {
  const path = absolutePath(target);
  const question = `${path} was edited after the last apply. Roll back, and keep those edits only in a backup?`;
  if (canAsk() && wasEditedSinceApply(path) && !(await confirm(question))) {
    printOut('The file is unchanged.');
    return EXIT.notAccepted;
  }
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
