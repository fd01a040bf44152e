import { groupBy, memoized, rankBy } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import type { GradedTrial } from '../grading/graded.ts';

/**
 * Tasks that give each rule the trials it `needs`, the neediest rule first, up to `limit`. It takes the least used task,
 * and among those the one that serves most other needs. A task may come more than once.
 */
export function pickTasks(
  needs: Map<string, number>,
  poolOf: (rule: string) => Task[],
  used: Task[],
  limit = Number.POSITIVE_INFINITY,
): Task[] {
  const left = new Map([...needs].filter(([rule]) => poolOf(rule).length));
  const uses = new Map([...groupBy(used, ({ key }) => key)].map(([key, { length }]) => [key, length]));
  const served = ({ rules }: Task) => rules.filter((rule) => (left.get(rule) ?? 0) > 0).length;
  const picked: Task[] = [];
  while (picked.length < limit) {
    const [rule, need = 0] = rankBy([...left], ([, trials]) => trials)[0] ?? [];
    if (!rule || need <= 0) break;
    const [task] = rankBy(poolOf(rule), (one) => served(one) - 1000 * (uses.get(one.key) ?? 0)) as [Task];
    picked.push(task);
    uses.set(task.key, (uses.get(task.key) ?? 0) + 1);
    for (const tested of task.rules.filter((one) => left.has(one))) left.set(tested, (left.get(tested) ?? 0) - 1);
  }
  return picked;
}

/** No stage uses more of one rule. */
const MOST_TASKS_OF_A_RULE = 80;

/** The tasks of each rule, without those on which the original's answer showed that they do not test it. */
export function taskPool(tasks: Task[], originalTrials: GradedTrial[] = []): (rule: string) => Task[] {
  const byTask = groupBy(originalTrials, ({ task }) => task.key);
  const tests = (rule: string, { key, rules }: Task) =>
    rules.includes(rule) && (byTask.get(key) ?? []).every(({ byRule }) => byRule.has(rule));
  return memoized((rule) => tasks.filter((task) => tests(rule, task)).slice(0, MOST_TASKS_OF_A_RULE));
}
