import { join } from 'node:path';
import { counter, groupBy } from '../core/lists.ts';
import { readLines, writeFile } from '../core/stored.ts';
import type { Task } from '../core/task.ts';
import { isGenerated } from '../core/task.ts';
import { count } from '../core/text.ts';
import { typeOf } from '../grading/checks/registry.ts';
import type { Run } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';
import { readRow, writeRows } from '../tasks/rows.ts';
import { addStoredTasks, storedTaskPaths } from '../tasks/stored.ts';
import type { Findings } from './result/result.ts';
import { shownTask } from './result/result.ts';

const TASKS_FILE = 'dataset.jsonl';

export function writeRunTasks({ run }: { run: Run }, tasks: Task[]): void {
  writeFile(join(run.folder, TASKS_FILE), writeRows(tasks));
}

export function tasksOfRun(folder: string): Task[] {
  return readLines(join(folder, TASKS_FILE))
    .map((row) => readRow(row, 'golden'))
    .filter((task) => typeof task !== 'string');
}

/** `--save-tasks`. Nothing from a chat goes into a project, nor a task that proved unfair, nor a command to run. */
export function storeWithTarget(target: Target, tasks: Task[], { dropped, rules }: Findings): string {
  const unfair = new Set(dropped.map(({ task }) => task));
  const lessons = rules.filter(({ lesson }) => lesson).map(({ rule }) => rule);
  const isShareable = (task: Task) =>
    task.source !== 'session' &&
    !task.rules.some((rule) => lessons.includes(rule)) &&
    !task.checks.some((check) => typeOf(check).name === 'command') &&
    !unfair.has(shownTask(task).task);
  const added = addStoredTasks(target, withoutSurplusHoldout(tasks.filter(isShareable)));
  return `Added ${count(added, 'task')} to ${storedTaskPaths(target)[0]}.`;
}

/** A proof writes up to 40 tasks for one rule, and every later `eval` would pay for them all. */
function withoutSurplusHoldout(tasks: Task[]): Task[] {
  const ruleOf = ({ rules }: Task) => rules[0] ?? '';
  const seen = groupBy(
    tasks.filter(({ split }) => split !== 'holdout'),
    ruleOf,
  );
  const taken = counter();
  return tasks.filter(
    (task) =>
      task.split !== 'holdout' ||
      !isGenerated(task) ||
      taken(ruleOf(task)) < Math.max(1, seen.get(ruleOf(task))?.length ?? 0),
  );
}
