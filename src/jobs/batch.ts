import type { Application } from '../apply/after-run.ts';
import { applyIfAccepted } from '../apply/after-run.ts';
import { type ExplainedError, explain, InputError, ServiceStop } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { locate } from '../gemini/place.ts';
import { openTarget } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';
import type { Emit } from './events.ts';
import type { Result } from './result/result.ts';
import type { Job } from './run.ts';

/** How one target of a batch ended: with a result, a reason why it was skipped, or an error. */
export interface BatchEntry {
  path: string;
  calls: number;
  result?: Result;
  application?: Application;
  skipped?: string;
  error?: ExplainedError;
}

export interface Batch {
  paths: string[];
  /** The job for a target, or the reason to skip it. `spent` is what the batch has cost so far. */
  jobFor(target: Target, spent: { calls: number; requests: number }): Job | { skip: string };
  work(job: Job): Promise<Result>;
}

/** One project's tasks say nothing of another's files, and a rewrite could pass them by luck or by bending to them. */
export function refuseSharedTasks(paths: string[], evalDataset: string | undefined): void {
  const projects = [...new Set(paths.map((path) => locate(path).root ?? 'your home'))];
  if (!evalDataset || projects.length < 2) return;
  throw new InputError(
    `--eval-dataset names one task file, but the targets belong to ${projects.length} places (${oneLine(projects.join(', '))}). Store each target's tasks with it instead: "gemini-evolve evolve TARGET --dry-run --eval-dataset FILE --save-tasks".`,
  );
}

/** Evolves one target after another, for `evolve-all` and the triggers. Only a failure that all would meet ends it. */
export async function* runBatch({ paths, jobFor, work }: Batch): AsyncIterable<BatchEntry> {
  const spent = { calls: 0, requests: 0 };
  let halt: ServiceStop | undefined;
  for (const path of paths) {
    const entry: BatchEntry = { path, calls: 0 };
    try {
      // Opened only now, since an earlier apply may have changed a file that this one imports.
      const job = halt ? { skip: halt.message } : jobFor(openTarget(path), spent);
      if ('skip' in job) {
        entry.skipped = job.skip;
      } else {
        const emit: Emit = (event) => event.type === 'calls' && Object.assign(entry, { calls: event.spent });
        entry.result = await work({ ...job, emit });
        if (job.options.apply) entry.application = await applyIfAccepted(entry.result.run?.folder);
      }
    } catch (error) {
      entry.error = explain(error);
      if (error instanceof ServiceStop && error.stopsAll) halt = error;
    }
    spent.calls += entry.calls;
    spent.requests += entry.result?.usage.requests ?? 0;
    yield entry;
  }
}
