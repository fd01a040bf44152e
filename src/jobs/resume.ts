import { InputError } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import type { Run } from '../runs/store.ts';
import { findRun, hasFolder, listRuns, reloadRun } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';
import type { Flags } from './defaults.ts';
import { resolveModels, resolveOptions } from './options.ts';
import type { Job } from './run.ts';
import { storedOptions } from './run.ts';

/** These change nothing that was measured, so they may differ when a run is resumed. */
const FREE_ON_RESUME = [
  'resume',
  'apply',
  'json',
  'markdown',
  'concurrency',
  'timeout',
  'output',
  'maxCalls',
  'maxRequests',
  'saveTasks',
];

/** A new job from the flags, or with `--resume` a stored one. `given` names the flags on the command line. */
export function jobFrom(kind: Run['job'], target: Target, flags: Flags, given: string[]): Job {
  if (!flags.resume) return { target, options: resolveOptions(flags, target) };
  const fixed = given.find((name) => !FREE_ON_RESUME.includes(name));
  if (fixed) {
    const flag = fixed.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    throw new InputError(`--resume goes on with the stored options. Drop --${flag}, or start a new run.`);
  }
  const run = flags.resume === true ? latestRun(kind, target) : findRun(flags.resume, target.path);
  if (run.realTarget !== realPath(target.path) || run.job !== kind)
    throw new InputError(`Run ${run.id} belongs to "${run.job} ${run.target}". Resume it with that command.`);

  const stored = storedOptions(run);
  const { apply = stored.apply, concurrency = stored.concurrency, timeout = stored.timeoutSeconds, maxCalls } = flags;
  if (maxCalls && maxCalls < (run.cap ?? 0))
    throw new InputError(`Run ${run.id} has a cap of ${run.cap} calls. --resume can only raise it.`);
  // A helper model that is named now takes over. The trials stay on theirs.
  const named = Object.entries(resolveModels({}, target)).filter(
    ([, model]) => typeof model === 'object' && !model.isDefault,
  );
  const models = { ...stored.models, ...Object.fromEntries(named) };
  const goesOn = run.end?.ranOut && maxCalls && maxCalls > (run.cap ?? 0);
  return {
    target,
    resume: goesOn ? { ...run, end: undefined } : run,
    options: {
      ...stored,
      apply,
      concurrency,
      timeoutSeconds: timeout,
      maxCalls: maxCalls ?? stored.maxCalls,
      maxRequests: flags.maxRequests ?? stored.maxRequests,
      saveTasks: flags.saveTasks ?? stored.saveTasks,
      models,
    },
  };
}

function latestRun(kind: Run['job'], target: Target): Run {
  const runs = listRuns(target.path)
    .filter((run) => run.job === kind && hasFolder(run))
    .map(reloadRun);
  const run = runs.find(({ end }) => !end) ?? runs[0];
  if (!run) throw new InputError(`${target.path} has no run to resume. Start one without --resume.`);
  return run;
}
