import { explain, MeasureError } from '../core/errors.ts';
import { mean } from '../core/lists.ts';
import { type Estimate, estimateMean } from '../core/statistics.ts';
import type { CommandFailure } from './commands.ts';
import type { Scored } from './population.ts';

const RECHECKS = 5;

/** The means of fresh scores, and by how much the best is better. */
export interface Recheck {
  start: number;
  best: number;
  gain: Estimate;
}

interface Conditions {
  minimize: boolean;
  interruption: AbortSignal;
  onNotice(text: string): void;
}

/**
 * The best of many noisy scores is a lucky one, so only fresh scores, taken in turn, count as a gain.
 * Undefined if they could not all be taken.
 */
export async function scoreAgain(
  { minimize, interruption, onNotice }: Conditions,
  start: Scored,
  best: Scored,
  score: (commit: string) => Promise<number | CommandFailure>,
): Promise<Recheck | undefined> {
  if (interruption.aborted) return undefined;
  onNotice(`Scoring the best commit and HEAD ${RECHECKS} more times each.`);
  const fresh = async ({ commit }: Scored) => {
    const result = await score(commit);
    if (typeof result === 'number') return result;
    throw new MeasureError(`Scoring ${commit.slice(0, 10)} again failed: ${result.problem}.`);
  };
  const pairs: [number, number][] = [];
  try {
    while (pairs.length < RECHECKS) pairs.push([await fresh(start), await fresh(best)]);
  } catch (error) {
    onNotice(explain(error).message);
    return undefined;
  }
  const gains = pairs.map(([before, after]) => (minimize ? before - after : after - before));
  return {
    start: mean(pairs.map(([before]) => before)),
    best: mean(pairs.map(([, after]) => after)),
    gain: estimateMean(gains, 0.05, 0),
  };
}

export function summarise(start: Scored, best: Scored, recheck: Recheck | undefined): string {
  if (best === start) return `No commit beats HEAD, which scores ${start.score}.`;
  const claim = `${best.commit.slice(0, 10)} scored ${best.score} against HEAD's ${start.score}`;
  if (!recheck)
    return `${claim}, but was not scored again, so that may be luck. The same command with --iterations 0 checks it.`;
  const [gain, low, high] = [recheck.gain.mean, recheck.gain.low, recheck.gain.high].map((value) =>
    Number(value.toPrecision(5)),
  );
  const interval = `better by ${gain} (${recheck.gain.confidence}% interval ${low} to ${high})`;
  return recheck.gain.low > 0
    ? `${claim}, and the gain holds when both are scored again: ${interval}.`
    : `${claim}, but that may be luck: scored again, it is ${interval}.`;
}
