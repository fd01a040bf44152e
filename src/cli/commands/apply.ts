import { applyRun } from '../../apply/apply.ts';
import { EXIT, InputError } from '../../core/errors.ts';
import { printOut } from '../../report/console.ts';
import { findRun, listRuns, reloadRun } from '../../runs/store.ts';
import { printApplied } from '../applied.ts';

export async function run(named: string | undefined): Promise<number> {
  const chosen = named ? findRun(named) : listRuns().find(({ end }) => end?.outcome === 'accepted');
  if (!chosen) throw new InputError('No run has been accepted yet. "gemini-evolve runs" lists past runs.');
  const backup = await applyRun(reloadRun(chosen));
  printOut(`Run: ${chosen.id}`);
  printApplied(chosen.target, backup);
  return EXIT.ok;
}
