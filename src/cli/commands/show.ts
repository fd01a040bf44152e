import { spawn } from 'node:child_process';
import { isNearby } from '../../apply/waiting.ts';
import { EXIT, InputError } from '../../core/errors.ts';
import { findProgram } from '../../core/process.ts';
import { metricsOf } from '../../jobs/result/metrics.ts';
import { readResult } from '../../jobs/result/read-result.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { printResult } from '../../report/terminal.ts';
import type { Run } from '../../runs/store.ts';
import { findRun, hasFolder, listRuns } from '../../runs/store.ts';
import { writeReport } from '../job.ts';

export function run(named: string | undefined, { open, json }: { open?: boolean; json?: boolean }): number {
  const chosen = named ? findRun(named) : latestFinished();
  const result = readResult(chosen);
  if (!result) {
    const cure = chosen.end
      ? 'It failed; start a new one.'
      : `Go on with "gemini-evolve ${chosen.job} --resume ${chosen.id}".`;
    throw new InputError(`Run ${chosen.id} has no result. ${cure}`);
  }
  if (json) printJson(metricsOf(result));
  else {
    printOut(`Run: ${chosen.id}, of ${chosen.target}`, 'bold');
    printResult(result);
  }
  if (open) openInBrowser(writeReport(chosen.folder, result));
  return EXIT.ok;
}

/** Of this project or the home, if they have one. */
function latestFinished(): Run {
  const finished = listRuns().filter(
    (one) => one.end && !['failed', 'no new lesson'].includes(one.end.outcome) && hasFolder(one),
  );
  const latest = finished.find(isNearby) ?? finished[0];
  if (!latest) throw new InputError('No run has finished yet. "gemini-evolve eval" starts one.');
  return latest;
}

function openInBrowser(path: string): void {
  const opener = (process.platform === 'darwin' ? ['open'] : ['xdg-open', 'wslview']).map(findProgram).find(Boolean);
  // The browser must outlive us.
  if (opener) spawn(opener, [path], { detached: true, stdio: 'ignore' }).unref();
  else printErr(`There is no program here that opens a page. Open ${path} in your browser.`, 'yellow');
}
