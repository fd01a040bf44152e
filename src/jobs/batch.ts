import type { Application } from '../apply/after-run.ts';
import { applyIfAccepted } from '../apply/after-run.ts';
import { type ExplainedError, explain, ServiceStop } from '../core/errors.ts';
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
  /** The job for a target, or the reason to skip it. `spent` is the calls of the batch so far. */
  jobFor(target: Target, spent: number): Job | { skip: string };
  work(job: Job): Promise<Result>;
}

/** Evolves one target after another, for `evolve-all` and the triggers. Only a failure that all would meet ends it. */
export async function* runBatch({ paths, jobFor, work }: Batch): AsyncIterable<BatchEntry> {
  let spent = 0;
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
    spent += entry.calls;
    yield entry;
  }
}
