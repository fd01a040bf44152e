import type { Budget } from '../calls/budget.ts';
import { groupBy } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { count, oneLine } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import type { GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import type { Ruling } from './gate.ts';
import { outOfCalls } from './gate.ts';
import type { Sides } from './pairs.ts';
import { runPairs } from './pairs.ts';

export const RERUNS = 3;
const NAME = 'must_pass';

/** Runs every `must_pass` row on the rewrite, and looks closer at those that fail. */
export async function checkMustPass(sides: Sides, tasks: Task[], budget: Budget): Promise<Ruling> {
  const trials = await sides.evaluator.evaluate(requestsFor(sides.after, tasks), budget, 'holdout');
  return confirmFailures(sides, tasks, measured(trials), budget);
}

/** A row that failed is made worse if, in three reruns, the rewrite fails at least twice and the original never. */
export async function confirmFailures(
  sides: Sides,
  tasks: Task[],
  trials: GradedTrial[],
  budget: Budget,
): Promise<Ruling> {
  const byTask = groupBy(trials, ({ task }) => task.key);
  const failed = tasks.filter(({ key }) => !byTask.get(key)?.every(({ grade }) => grade?.passed));
  const pairs = await runPairs(
    sides,
    failed.flatMap((task) => Array<Task>(RERUNS).fill(task)),
    budget,
    'holdout',
  );
  if (!pairs) return outOfCalls(NAME);
  const rerunsOf = (task: Task) => pairs.filter(({ after }) => after.task.key === task.key);
  const worse = failed.filter((task) => {
    const reruns = rerunsOf(task);
    return (
      reruns.filter(({ after }) => !after.grade?.passed).length >= 2 &&
      reruns.every(({ before }) => before.grade?.passed)
    );
  });
  if (!worse.length && failed.some((task) => rerunsOf(task).length < RERUNS))
    return { ...outOfCalls(NAME), toSettle: 'A must_pass row could not be scored. The notes above say why.' };
  const names = worse.map((task) => task.id ?? `"${oneLine(task.input, 60)}"`).join(', ');
  const detail = names ? `made worse: ${names}` : `none of ${count(tasks.length, 'row')} made worse`;
  return { gate: { name: NAME, passed: !worse.length, detail } };
}
