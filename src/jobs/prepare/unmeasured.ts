import { MeasureError } from '../../core/errors.ts';
import { count, oneLine } from '../../core/text.ts';
import { LEAST_MEASURED } from '../../gates/pairs.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import type { RunContext } from '../run.ts';
import type { TestSet } from './test-set.ts';

/** A survey in which too little could be scored says nothing of the file. */
export function refuseUnmeasured(
  { leftOut }: RunContext,
  { surveyed, untested }: TestSet,
  trials: GradedTrial[],
): void {
  const scored = new Set(trials.map(({ task }) => task.key)).size;
  if (trials.some(({ grade }) => grade) && leftOut.size <= (1 - LEAST_MEASURED) * (scored + leftOut.size)) return;
  const objection = trials.find((trial) => trial.objection)?.objection?.reason;
  const reasons = [...untested].slice(0, 10).map(([rule, reason]) => `\n  ${oneLine(rule)} (${reason})`);
  if (!surveyed.length) throw new MeasureError(`No rule can be tested in this run:${reasons.join('')}`);
  const cause = `Too few answers could be scored${leftOut.size ? `: ${count(leftOut.size, 'task')} left out` : ''}. ${objection ?? 'No answer came to its rule, or the notes above say why.'}`;
  throw new MeasureError(`${cause} To test with tasks of your own, use --eval-dataset.`);
}
