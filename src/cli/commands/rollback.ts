import { rollback } from '../../apply/apply.ts';
import { absolutePath } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { say } from '../../report/console.ts';

export async function run(target: string): Promise<number> {
  const path = absolutePath(target);
  const { restored, backup, wasEdited } = await rollback(path);
  say(`Restored: ${path}, from ${restored}`, 'green');
  say(`Backup: ${backup}`);
  if (wasEdited) say('The file had been edited since that apply. Those edits are now only in this backup.', 'yellow');
  return EXIT.ok;
}
