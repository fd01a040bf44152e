import { rollback } from '../../apply/apply.ts';
import { absolutePath } from '../../core/config.ts';
import { EXIT } from '../../core/errors.ts';
import { say } from '../../report/console.ts';

export async function run(target: string): Promise<number> {
  const path = absolutePath(target);
  const { restored, backup } = await rollback(path);
  say(`Restored: ${path}, from ${restored}`, 'green');
  say(`Backup: ${backup}`);
  return EXIT.ok;
}
