import { EXIT } from '../core/errors.ts';
import { count, points } from '../core/text.ts';
import type { Gate } from '../gates/gate.ts';
import { describeGain } from '../gates/holdout.ts';
import type { Comparison } from '../gates/pairs.ts';
import type { Verdict } from './result.ts';

/** With fewer holdout tasks than this, the verdict says that it covers only those. */
export const ENOUGH_TO_GENERALISE = 5;

export const TRY_SHRINK = 'To see whether a shorter text does as well, use "evolve --goal shrink".';

/** A gate, with what would settle it if it failed only for want of evidence. */
export interface Ruling {
  gate: Gate;
  toSettle?: string;
}

export function decide(rulings: Ruling[], comparison: Comparison | undefined, goal: 'improve' | 'shrink'): Verdict {
  const failed = rulings.filter(({ gate }) => !gate.passed);
  const firm = failed.find(({ toSettle }) => !toSettle)?.gate;
  const measured = comparison
    ? `it scored ${describeGain(comparison)} on ${count(comparison.tasks, 'unseen task')}`
    : 'it could not be measured';
  const scope = comparison && comparison.tasks < ENOUGH_TO_GENERALISE ? ' The verdict covers only those tasks.' : '';
  if (!failed.length) {
    const what = goal === 'shrink' ? 'The shorter text does as well' : 'The rewrite is better';
    return { outcome: 'accepted', summary: `${what}: ${measured}.${scope}`, exitCode: EXIT.ok };
  }
  if (!firm) {
    return {
      outcome: 'inconclusive',
      summary: `The rewrite is not proven: ${measured}.${scope}`,
      advice: failed[0]?.toSettle,
      exitCode: EXIT.notAccepted,
    };
  }
  const why =
    firm.name === 'holdout'
      ? `is not good enough: ${measured}.${scope}`
      : `failed the ${firm.name} gate (${firm.detail}).`;
  return { outcome: 'rejected', summary: `The rewrite ${why}`, exitCode: EXIT.notAccepted };
}

export function alreadyPasses(score: number): Verdict {
  return {
    outcome: 'rejected',
    summary: `The file already scores ${points(score)} on these tasks, which leaves too little to gain.`,
    advice: `Give harder tasks of your own with --eval-dataset. ${TRY_SHRINK}`,
    exitCode: EXIT.notAccepted,
  };
}

export function nothingFound(goal: 'improve' | 'shrink', lastRejected: string | undefined): Verdict {
  return {
    outcome: 'rejected',
    summary:
      goal === 'shrink'
        ? 'No shorter text kept the score and passed the gates.'
        : 'No rewrite did better than the file as it is.',
    advice: `${lastRejected ? `The last one tried: ${lastRejected}. ` : ''}Try other tasks, another --seed or a larger budget.`,
    exitCode: EXIT.notAccepted,
  };
}
