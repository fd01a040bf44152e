import { join } from 'node:path';
import { join as shellLine } from 'shlex';
import type { Application } from '../apply/after-run.ts';
import { orUndefined } from '../core/errors.ts';
import { atExit } from '../core/shutdown.ts';
import { writeFile } from '../core/stored.ts';
import type { Flags } from '../jobs/defaults.ts';
import { metricsOf } from '../jobs/result/metrics.ts';
import { readResult } from '../jobs/result/read-result.ts';
import type { Result } from '../jobs/result/result.ts';
import type { Job } from '../jobs/run.ts';
import { printErr, printOut } from '../report/console.ts';
import { runReport } from '../report/html/run-report.tsx';
import { Progress } from '../report/progress.ts';
import { printResult } from '../report/terminal.ts';
import { type Run, reloadRun } from '../runs/store.ts';
import { printApplied } from './applied.ts';
import { canAsk, chooseLessons } from './questions.ts';

/** The Python tool takes these flags with either engine, so they are no error. */
export function noteUnusedFlags({ engine, goal, generations, population, gepaBudget, resume }: Flags): void {
  if (resume) return;
  const isGa = engine === 'ga' && goal !== 'shrink';
  if (!isGa && (generations || population))
    printErr('Note: -g and -p bound only --engine ga. --max-calls bounds this search.', 'yellow');
  if (isGa && gepaBudget)
    printErr('Note: --gepa-budget does not bound --engine ga. -g, -p and --max-calls do.', 'yellow');
}

/** Does a job with progress on stderr. If it stops half-way, the last line says how to go on. */
export async function withProgress(job: Job, work: (job: Job) => Promise<Result>): Promise<Result> {
  const finished = job.resume?.end && readResult(job.resume);
  if (finished) {
    printErr(`Run ${finished.run?.id} had already ended; this is its result, with no new call.`);
    return withReport(finished);
  }
  let run: Run | undefined;
  const forgetHint = atExit(() => {
    if (run && !orUndefined(() => reloadRun(run as Run).end)) {
      printErr(
        `Finished calls are saved. To go on: ${shellLine(['gemini-evolve', run.job, run.target, '--resume', run.id])}`,
      );
    }
  });
  const progress = new Progress();
  try {
    const result = await work({
      ...job,
      chooseLessons: canAsk() ? (lessons) => progress.paused(() => chooseLessons(lessons)) : undefined,
      emit(event) {
        if (event.type === 'started') run = event.run;
        job.emit?.(event);
        progress.show(event);
      },
    });
    forgetHint();
    return withReport(result);
  } finally {
    progress.stop();
  }
}

export function withReport(result: Result): Result {
  if (result.run && result.verdict.outcome !== 'dry run')
    writeFile(join(result.run.folder, 'report.html'), runReport(result));
  return result;
}

/** An evolved result, and what was done with it or what can be. */
export function printEvolved(result: Result, application: Application | undefined): void {
  const { run, target, verdict } = result;
  printResult(result);
  if (application?.applied) printApplied(target.path, application.backup);
  else if (application) printOut(`--apply: skipped — ${application.skipped}`, 'yellow');
  else if (run && verdict.outcome === 'accepted')
    printOut(`Read report.html there, then write it with: ${shellLine(['gemini-evolve', 'apply', run.id])}`);
}

export function asJson(result: Result, application?: Application): object {
  return {
    ...metricsOf(result),
    applied: Boolean(application?.applied),
    backup: application?.backup ?? null,
    apply_skipped: application?.skipped ?? null,
  };
}
