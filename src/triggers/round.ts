import type { Meter } from '../agents/scheduler.ts';
import { ServiceStop } from '../agents/stops.ts';
import { applyRun } from '../apply/apply.ts';
import { explain } from '../core/errors.ts';
import { groupBy, rankBy } from '../core/lists.ts';
import { BusyError, withLock } from '../core/lock.ts';
import type { Options } from '../evolve/options.ts';
import type { Result } from '../evolve/result.ts';
import type { Job } from '../evolve/session.ts';
import { findRun } from '../runs/store.ts';
import { openTarget } from '../targets/load.ts';
import type { Target } from '../targets/target.ts';
import { openLedger } from './ledger.ts';
import { decideTurn, lastTurnAt } from './turn.ts';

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
  if (!round.paths.length) return skipAll(round, 'there is no target');
  try {
    return await withLock('unattended', 'another unattended run is at work', async () => {
      const meter = openLedger(round.dailyRequests);
      const ends: string[] = [];
      let halt: string | undefined;
      for (const path of rankBy(round.paths, (one) => -lastTurnAt(one))) {
        const log = (text: string) => round.log(`${path}: ${text}`);
        try {
          ends.push(await takeTurn(round, path, meter, halt, log));
        } catch (error) {
          const isStop = error instanceof ServiceStop;
          log(`${isStop ? 'stopped, to go on next time' : 'failed'}: ${explain(error).message}`);
          ends.push(isStop ? 'stopped' : 'failed');
          if (isStop && error.stopsAll) halt = error.message;
        }
      }
      return [...groupBy(ends, (end) => end)].map(([end, { length }]) => `${length} ${end}`).join(', ');
    });
  } catch (error) {
    if (error instanceof BusyError) return skipAll(round, error.message);
    throw error;
  }
}

async function takeTurn(
  round: Round,
  path: string,
  meter: Meter,
  halt: string | undefined,
  log: (text: string) => void,
): Promise<string> {
  const target = openTarget(path);
  const turn = decideTurn(target, round.optionsFor(target), round);
  const skip = 'skip' in turn ? turn.skip : (halt ?? meter.refusal());
  if (skip || 'skip' in turn) {
    log(`skipped: ${skip}`);
    return 'skipped';
  }
  log(turn.about);
  const { options, resume } = turn;
  const { verdict, usage, run } = await round.work({ target, options, resume, meter, emit() {} });
  log(`${verdict.outcome} after ${usage.calls} calls. ${verdict.summary}`);
  if (!run || verdict.outcome !== 'accepted') return verdict.outcome;
  if (!options.apply) {
    log(`the result waits for "gemini-evolve apply ${run.id}"`);
    return verdict.outcome;
  }
  log(`applied; backup ${await applyRun(findRun(run.folder))}`);
  return 'applied';
}

function skipAll(round: Round, reason: string): string {
  round.log(`skipped: ${reason}`);
  return `skipped: ${reason}`;
}
