import { historyOf, stateIn } from '../../apply/apply.ts';
import { standingApplies } from '../../apply/history.ts';
import { EXIT } from '../../core/errors.ts';
import { signed } from '../../core/text.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { printJson, printOut } from '../../report/console.ts';
import { printColumns } from '../../report/table.ts';
import { hasFolder, listRuns } from '../../runs/store.ts';

export function run(target: string | undefined, { json }: Flags): number {
  const runs = listRuns(target);
  const histories = new Map(
    [...new Set(runs.map(({ realTarget }) => realTarget))].map((real) => [real, historyOf(real)]),
  );
  const rows = runs.map((one) => {
    const history = histories.get(one.realTarget) ?? [];
    const state = stateIn(history, one);
    return {
      run: one.id,
      job: one.job,
      target_path: one.target,
      output_dir: one.folder,
      started: new Date(one.startedAt).toISOString(),
      verdict: one.end?.outcome ?? 'unfinished',
      gain: one.end?.gain ?? null,
      calls: one.end?.calls ?? null,
      applied: state === 'yes',
      applied_form: standingApplies(history).find((write) => write.run === one.folder)?.form ?? null,
      rolled_back: state === 'rolled back',
      unattended: one.unattended,
      deleted: !hasFolder(one),
    };
  });
  if (json) printJson(rows);
  else if (!rows.length) printOut(`No runs${target ? ` of ${target}` : ''} yet. "gemini-evolve evolve" starts one.`);
  else {
    printColumns(
      ['Run', 'Verdict', 'Gain', 'Calls', 'Applied', 'Target'],
      rows.map((row) => [
        row.run,
        row.job === 'eval' ? `eval: ${row.verdict}` : row.verdict,
        row.gain === null ? '-' : signed(row.gain * 100),
        String(row.calls ?? '-'),
        describeApplied(row),
        row.target_path,
      ]),
    );
  }
  return EXIT.ok;
}

function describeApplied(row: {
  applied: boolean;
  applied_form: string | null;
  rolled_back: boolean;
  deleted: boolean;
}): string {
  if (row.applied_form) return `${row.applied_form}, not measured`;
  if (row.applied) return 'yes';
  return `${row.rolled_back ? 'rolled back' : 'no'}${row.deleted ? ', its folder is gone' : ''}`;
}
