import { setMaxListeners } from 'node:events';
import { settleAll } from '../core/errors.ts';
import { seededRandom } from '../core/random.ts';
import { freeStamp } from '../core/text.ts';
import type { Scored } from './population.ts';
import type { Selection } from './selection.ts';
import { type Step, type StepContext, type StepEnd, takeStep } from './step.ts';
import type { Worktree } from './worktree.ts';

export interface SearchPlan {
  select: Selection;
  seed: number;
  iterations: number;
  onStep(step: Step, end: StepEnd, best: Scored): void;
}

/** A run that has never worked is given up sooner than one that has. */
const FAILURES_IN_A_ROW = { atFirst: 10, later: 25 };
const REPEATS_IN_A_ROW = 100;

/** Takes steps, one in each worktree, until the limit or the signal. `gaveUp` is the cause if it ended for another reason. */
export async function search(
  context: StepContext,
  worktrees: Worktree[],
  plan: SearchPlan,
): Promise<{ steps: number; gaveUp?: string }> {
  const { population } = context;
  const broken = new AbortController();
  const signal = AbortSignal.any([context.signal, broken.signal]);
  setMaxListeners(0, signal);
  // A resumed run must not draw the same numbers again.
  const random = seededRandom(plan.seed, population.solutions.length);
  const stamp = freeStamp(() => true);
  const tally = { started: 0, ended: 0, scored: 0, failures: 0, repeats: 0 };
  let gaveUp: string | undefined;

  const note = (end: StepEnd) => {
    tally.ended++;
    if ('score' in end) Object.assign(tally, { scored: tally.scored + 1, failures: 0, repeats: 0 });
    else if ('seen' in end && ++tally.repeats >= REPEATS_IN_A_ROW)
      gaveUp = `${tally.repeats} steps in a row made only trees that were seen before. Vary the mutation.`;
    else if ('problem' in end && ++tally.failures >= FAILURES_IN_A_ROW[tally.scored ? 'later' : 'atFirst']) {
      gaveUp = `${tally.failures} steps in a row failed; in the last, ${end.problem}. Its output is in ${end.log}.`;
    }
  };
  const work = async (worktree: Worktree) => {
    while (tally.started < plan.iterations && !gaveUp && !signal.aborted) {
      const number = ++tally.started;
      const step = {
        number,
        name: `${stamp}-${number}`,
        base: plan.select(population.ranked, random),
        seed: Math.floor(random.next() * 2 ** 31),
      };
      try {
        const end = await takeStep({ ...context, signal }, worktree, step);
        note(end);
        plan.onStep(step, end, population.ranked[0] ?? step.base);
      } catch (error) {
        if (signal.aborted) return;
        broken.abort();
        throw error;
      }
    }
  };
  await settleAll(worktrees.map(work));
  return { steps: tally.ended, gaveUp };
}
