import { ServiceStop } from '../core/errors.ts';
import { groupBy, rankBy } from '../core/lists.ts';
import { BusyError, withLock } from '../core/lock.ts';
import type { BatchEntry } from '../jobs/batch.ts';
import { runBatch } from '../jobs/batch.ts';
import type { Options } from '../jobs/options.ts';
import type { Result } from '../jobs/result/result.ts';
import type { Job } from '../jobs/run.ts';
import type { Target } from '../targets/target.ts';
import { decide, lastRunAt } from './guard.ts';
import { openLedger } from './ledger.ts';

export interface Round {
  paths: string[];
  dailyRequests: number;
  cooldownSeconds: number;
  becauseItChanged: boolean;
  optionsFor(target: Target): Options;
  work(job: Job): Promise<Result>;
  log(text: string): void;
}

/** The one guard of all triggers: gives each target its turn, longest-waiting first. Returns a summary. */
export async function runRound(round: Round): Promise<string> {
  const where = round.becauseItChanged ? 'in this commit' : 'in your home or under GEMINI_EVOLVE_PROJECT_PATHS';
  if (!round.paths.length) return skipAll(round, `there is no target ${where}`);
  try {
    return await withLock('unattended', 'another unattended run is at work', async () => {
      const requestLimit = openLedger(round.dailyRequests);
      const jobFor = (target: Target) => {
        const decision = decide(target, round.optionsFor(target), round);
        const refusal = requestLimit.refusal();
        if ('skip' in decision) return decision;
        if (refusal) return { skip: refusal };
        round.log(`${target.path}: ${decision.about}`);
        return { ...decision, target, requestLimit };
      };
      const ends: string[] = [];
      const paths = rankBy(round.paths, (path) => -lastRunAt(path));
      for await (const entry of runBatch({ paths, jobFor, work: round.work }))
        ends.push(logEntry(entry, (text) => round.log(`${entry.path}: ${text}`)));
      return [...groupBy(ends, (end) => end)].map(([end, { length }]) => `${length} ${end}`).join(', ');
    });
  } catch (error) {
    if (error instanceof BusyError) return skipAll(round, error.message);
    throw error;
  }
}

/** Returns the word for the round's summary. */
function logEntry({ result, application, skipped, error }: BatchEntry, log: (text: string) => void): string {
  if (!result) {
    const end = skipped ? 'skipped' : error instanceof ServiceStop ? 'stopped' : 'failed';
    log(`${end}${end === 'stopped' ? ', to go on next time' : ''}: ${skipped ?? error?.message}`);
    return end;
  }
  const { verdict, usage, run } = result;
  log(`${verdict.outcome} after ${usage.calls} calls. ${verdict.summary}`);
  if (application?.applied) log(`applied; backup ${application.backup}`);
  else if (verdict.outcome === 'accepted')
    log(application?.skipped ?? `the result waits for "gemini-evolve apply ${run?.id}"`);
  return application?.applied ? 'applied' : verdict.outcome;
}

function skipAll(round: Round, reason: string): string {
  round.log(`skipped: ${reason}`);
  return `skipped: ${reason}`;
}
