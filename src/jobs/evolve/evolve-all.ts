import { EXIT, orUndefined, ServiceStop } from '../../core/errors.ts';
import { memoized, sum } from '../../core/lists.ts';
import { openTarget } from '../../targets/load.ts';
import type { Target } from '../../targets/target.ts';
import type { Batch, BatchEntry } from '../batch.ts';
import { refuseSharedTasks } from '../batch.ts';
import type { Flags } from '../defaults.ts';
import { resolveOptions } from '../options.ts';
import { mostCalls } from './evolve.ts';

/** The batch of `evolve-all`, and the most calls that it can make. `--max-calls` caps all its runs together. */
export function planAll(paths: string[], flags: Flags): Omit<Batch, 'work'> & { mostCalls: number } {
  refuseSharedTasks(paths, flags.evalDataset);
  const total = flags.maxCalls ?? Number.POSITIVE_INFINITY;
  const ownJob = (target: Target) => ({ target, options: resolveOptions({ ...flags, maxCalls: undefined }, target) });
  const capOf = memoized((path: string) => orUndefined(() => mostCalls(ownJob(openTarget(path)))) ?? 0);
  return {
    paths,
    mostCalls: Math.min(total, sum(paths.map(capOf))),
    jobFor(target, spent) {
      const maxRequests = flags.maxRequests && flags.maxRequests - spent.requests;
      if (maxRequests !== undefined && maxRequests <= 0) return { skip: '--max-requests is spent' };
      const [left, cap] = [total - spent.calls, capOf(target.path)];
      if (left <= 0 && cap > 0) return { skip: '--max-calls is spent' };
      const { options } = ownJob(target);
      return { target, options: { ...options, maxRequests, maxCalls: left < cap ? left : undefined } };
    },
  };
}

/** The best that any target reached, unless the service stopped them all. */
export function exitCodeOfAll(entries: BatchEntry[]): number {
  if (entries.some(({ error }) => error instanceof ServiceStop && error.stopsAll)) return EXIT.unmeasured;
  const codes = entries.map(
    ({ error, application, result }) => error?.exitCode ?? application?.exitCode ?? result?.verdict.exitCode,
  );
  return [EXIT.ok, EXIT.notAccepted, EXIT.unmeasured].find((code) => codes.includes(code)) ?? EXIT.badInput;
}
