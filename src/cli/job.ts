import { join } from 'node:path';
import { join as shellLine } from 'shlex';
import { applyRun, historyOf, stateIn } from '../apply/apply.ts';
import { attempt, explain, InputError } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import { atExit } from '../core/shutdown.ts';
import { writeFile } from '../core/stored.ts';
import { metricsOf } from '../evolve/metrics.ts';
import { type Result, readResult } from '../evolve/result.ts';
import { type Job, storedOptions } from '../evolve/session.ts';
import { say, tell } from '../report/console.ts';
import { runReport } from '../report/html/run-report.tsx';
import { Progress } from '../report/progress.ts';
import { findRun, hasFolder, listRuns, present, type Run } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';
import { sayApplied } from './applied.ts';
import type { Flags } from './flags.ts';
import { resolveOptions } from './options.ts';

export type Work = (job: Job) => Promise<Result>;

/** What `--apply` did. */
export interface Application {
  backup?: string;
  skipped?: string;
  exitCode: number;
}

/** These change nothing that was measured, so they may differ when a run is resumed. */
const FREE_ON_RESUME = ['resume', 'apply', 'json', 'markdown', 'concurrency', 'timeout', 'output'];

/** A new job from the flags, or with `--resume` a stored one. `given` names the flags on the command line. */
export function jobFrom(kind: Run['job'], target: Target, flags: Flags, given: string[]): Omit<Job, 'emit'> {
  if (!flags.resume) return { target, options: resolveOptions(flags, target) };
  const fixed = given.find((name) => !FREE_ON_RESUME.includes(name));
  if (fixed)
    throw new InputError(
      `--resume goes on with the stored options. Drop --${fixed.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}, or start a new run.`,
    );
  const run = flags.resume === true ? latestRun(kind, target) : findRun(flags.resume, target.path);
  if (run.realTarget !== realPath(target.path) || run.job !== kind) {
    throw new InputError(`Run ${run.id} belongs to "${run.job} ${run.target}". Resume it with that command.`);
  }
  const stored = storedOptions(run);
  const {
    apply = stored.apply,
    concurrency = stored.concurrency,
    timeout: timeoutSeconds = stored.timeoutSeconds,
  } = flags;
  return { target, resume: run, options: { ...stored, apply, concurrency, timeoutSeconds } };
}

/** The Python tool takes these flags with either engine, so they are no error. */
export function noteUnusedFlags({ engine, goal, generations, population, gepaBudget, resume }: Flags): void {
  if (resume) return;
  const isGa = engine === 'ga' && goal !== 'shrink';
  if (!isGa && (generations || population))
    tell('Note: -g and -p bound only --engine ga. --max-calls bounds this search.', 'yellow');
  if (isGa && gepaBudget) tell('Note: --gepa-budget does not bound --engine ga. -g, -p and --max-calls do.', 'yellow');
}

/** Does a job with progress on stderr. If it stops half-way, the last line says how to go on. */
export async function withProgress(job: Omit<Job, 'emit'>, work: Work): Promise<Result> {
  const finished = job.resume?.end && readResult(job.resume);
  if (finished) {
    tell(`Run ${finished.run?.id} had already ended; this is its result, with no new call.`);
    return withReport(finished);
  }
  let run: Run | undefined;
  const forgetHint = atExit(() => {
    if (run && !attempt(() => present(run as Run).end)) {
      tell(
        `Finished calls are saved. To go on: ${shellLine(['gemini-evolve', run.job, run.target, '--resume', run.id])}`,
      );
    }
  });
  const progress = new Progress();
  try {
    const result = await work({
      ...job,
      emit(event) {
        if (event.type === 'started') run = event.run;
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

export async function applyResult({ run: ended, verdict }: Result): Promise<Application> {
  const { exitCode, outcome } = verdict;
  if (!ended || outcome !== 'accepted')
    return { skipped: outcome === 'dry run' ? 'this was a dry run' : `the result was ${outcome}`, exitCode };
  try {
    const run = findRun(ended.folder);
    if (stateIn(historyOf(run.realTarget), run) === 'yes') return { skipped: 'it is already applied', exitCode };
    return { backup: await applyRun(run), exitCode };
  } catch (error) {
    const { message, exitCode: failure } = explain(error);
    return { skipped: `${message} The result is kept for "gemini-evolve apply ${ended.id}".`, exitCode: failure };
  }
}

/** What was done with an evolved result, or what can be. */
export function sayNextStep({ run, target, verdict }: Result, application: Application | undefined): void {
  if (application?.backup) sayApplied(target.path, application.backup);
  else if (application) say(`--apply: skipped — ${application.skipped}`, 'yellow');
  else if (run && verdict.outcome === 'accepted')
    say(`Read report.html there, then write it with: ${shellLine(['gemini-evolve', 'apply', run.id])}`);
}

export function asJson(result: Result, application?: Application): object {
  return {
    ...metricsOf(result),
    applied: Boolean(application?.backup),
    backup: application?.backup ?? null,
    apply_skipped: application?.skipped ?? null,
  };
}

function latestRun(kind: Run['job'], target: Target): Run {
  const runs = listRuns(target.path)
    .filter((run) => run.job === kind && hasFolder(run))
    .map(present);
  const run = runs.find(({ end }) => !end) ?? runs[0];
  if (!run) throw new InputError(`${target.path} has no run to resume. Start one without --resume.`);
  return run;
}
