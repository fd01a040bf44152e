import { explain } from '../core/errors.ts';
import { findRun } from '../runs/store.ts';
import { applyRun, historyOf, stateIn } from './apply.ts';

/** What `--apply` did. */
export interface Application {
  applied?: boolean;
  backup?: string;
  skipped?: string;
  /** Set if the write was refused. */
  exitCode?: number;
}

/** `--apply`: writes the result of a run that has just ended, if it was accepted. A refusal is a value. */
export async function applyIfAccepted(folder: string | undefined): Promise<Application> {
  const run = folder ? findRun(folder) : undefined;
  const outcome = run?.end?.outcome ?? 'dry run';
  if (!run || outcome !== 'accepted')
    return { skipped: outcome === 'dry run' ? 'this was a dry run' : `the result was ${outcome}` };
  if (run.end?.needsReview) {
    return {
      skipped: `it adds a rule from your chats. The proof shows that the agent obeys it, not that you want it. Read the diff, then run "gemini-evolve apply ${run.id}".`,
    };
  }
  try {
    if (stateIn(historyOf(run.realTarget), run) === 'yes') return { skipped: 'it is already applied' };
    return { applied: true, backup: await applyRun(run) };
  } catch (error) {
    const { message, exitCode } = explain(error);
    return { skipped: `${message} The result is kept for "gemini-evolve apply ${run.id}".`, exitCode };
  }
}
