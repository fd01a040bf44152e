import type { Task } from '../core/task.ts';
import { count, oneLine } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import type { Gate } from './gate.ts';
import { runPairs, type Sides } from './pairs.ts';

export const RERUNS = 3;

export interface MustPassResult {
  gate: Gate;
  toSettle?: string;
}

/** Runs every `must_pass` row on the candidate, and looks closer at those that fail. */
export async function checkMustPass(sides: Sides, tasks: Task[]): Promise<MustPassResult> {
  const trials = await sides.evaluate(requestsFor(sides.after, tasks), sides.budget, 'holdout');
  return confirmFailures(
    sides,
    tasks,
    tasks.filter((_, at) => !trials[at]?.passed),
  );
}

/** A row that failed is made worse if, in three reruns, the candidate fails at least twice and the baseline never. */
export async function confirmFailures(sides: Sides, tasks: Task[], failed: Task[]): Promise<MustPassResult> {
  const pairs = await runPairs(
    sides,
    failed.flatMap((task) => Array<Task>(RERUNS).fill(task)),
    'holdout',
  );
  const rerunsOf = (task: Task) => pairs.filter(({ after }) => after.task.key === task.key);
  const worse = failed.filter((task) => {
    const reruns = rerunsOf(task);
    return reruns.filter(({ after }) => !after.passed).length >= 2 && reruns.every(({ before }) => before.passed);
  });
  if (!worse.length && failed.some((task) => rerunsOf(task).length < RERUNS)) return unsettled();
  const names = worse.map((task) => task.id ?? `"${oneLine(task.input, 60)}"`).join(', ');
  return {
    gate: {
      name: 'must_pass',
      passed: !worse.length,
      detail: names ? `made worse: ${names}` : `none of ${count(tasks.length, 'row')} made worse`,
    },
  };
}

function unsettled(): MustPassResult {
  return {
    gate: { name: 'must_pass', passed: false, detail: 'not measured' },
    toSettle: 'Not every must_pass row could be run and rerun. A higher --max-calls would leave room for it.',
  };
}
