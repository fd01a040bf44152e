import { join } from 'node:path';
import { join as shellLine } from 'shlex';
import type { Application } from '../apply/after-run.ts';
import { RequestCapReached } from '../calls/request-cap.ts';
import { InputError, orUndefined } from '../core/errors.ts';
import { isFile } from '../core/paths.ts';
import { atExit } from '../core/shutdown.ts';
import { writeFile } from '../core/stored.ts';
import type { Flags } from '../jobs/defaults.ts';
import { metricsOf } from '../jobs/result/metrics.ts';
import { readResult } from '../jobs/result/read-result.ts';
import type { Result } from '../jobs/result/result.ts';
import type { Job } from '../jobs/run.ts';
import { storeWithTarget, tasksOfRun } from '../jobs/run-tasks.ts';
import { printErr, printOut } from '../report/console.ts';
import { runReport } from '../report/html/run-report.tsx';
import { Progress } from '../report/progress.ts';
import { printResult } from '../report/terminal.ts';
import { findRun, type Run, reloadRun } from '../runs/store.ts';
import { defaultTargetPath } from '../targets/default-target.ts';
import { loadTarget } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';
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
    if (job.options.saveTasks && finished.run)
      printErr(storeWithTarget(job.target, tasksOfRun(finished.run.folder), finished));
    return withReport(finished);
  }
  let run: Run | undefined;
  const resumeFlags: string[] = [];
  const forgetHint = atExit(() => {
    if (!run || orUndefined(() => reloadRun(run as Run).end)) return;
    const command = shellLine(['gemini-evolve', run.job, run.target, '--resume', run.id, ...resumeFlags]);
    printErr(`Finished calls are saved. To go on: ${command}`);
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
  } catch (error) {
    if (error instanceof RequestCapReached) resumeFlags.push('--max-requests', String(2 * error.most));
    throw error;
  } finally {
    progress.stop();
  }
}

export function withReport(result: Result): Result {
  if (result.run && !['dry run', 'no new lesson'].includes(result.verdict.outcome))
    writeReport(result.run.folder, result);
  return result;
}

/** Returns its path. */
export function writeReport(folder: string, result: Result): string {
  const path = join(folder, 'report.html');
  writeFile(path, runReport(result));
  return path;
}

/** An evolved result, and what was done with it or what can be. */
export function printEvolved(result: Result, application: Application | undefined): void {
  const { run, target, verdict } = result;
  printResult(result);
  if (application?.applied) printApplied(target.path, application.backup);
  else if (application) printOut(`--apply: skipped — ${application.skipped}`, 'yellow');
  else if (run && verdict.outcome === 'accepted')
    printOut(`To write it: ${shellLine(['gemini-evolve', 'apply', run.id])}`);
}

export function asJson(result: Result, application?: Application): object {
  return {
    ...metricsOf(result),
    applied: Boolean(application?.applied),
    backup: application?.backup ?? null,
    apply_skipped: application?.skipped ?? null,
  };
}

/** The file that the user named, or else the one that they most likely mean. */
export function targetFrom(named: string | undefined, { want, resume, agentCommand }: Flags): Target {
  const mayBeNew = Boolean(want || resume);
  if (named) return loadTarget(named, { mayBeNew });
  const path =
    typeof resume === 'string' ? findRun(resume).target : defaultTargetPath({ forOtherAgent: Boolean(agentCommand) });
  if (!mayBeNew && !isFile(path))
    throw new InputError(
      `There is no instruction file here, and no ${path}. Name a file, or start one with --want "a rule of yours".`,
    );
  printErr(`No file was named, so this is about ${path}.`);
  return loadTarget(path, { mayBeNew });
}
