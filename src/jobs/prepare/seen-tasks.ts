import { statePath } from '../../core/config.ts';
import { realPath } from '../../core/paths.ts';
import { readRecord, writeRecord } from '../../core/stored.ts';
import type { Task } from '../../core/task.ts';
import { fingerprint } from '../../core/text.ts';
import { listRuns } from '../../runs/store.ts';
import type { Target } from '../../targets/target.ts';
import { splitHash } from '../../tasks/split.ts';
import { tasksOfRun } from '../run-tasks.ts';

// When rows are added, the 50/25/25 cut moves. This record keeps it from moving a row that a search saw into the holdout.

export function markedIfSeen(target: Target, tasks: Task[]): Task[] {
  const seen = readSeen(target);
  return seen.size ? tasks.map((task) => (seen.has(splitHash(task)) ? { ...task, wasSeen: true } : task)) : tasks;
}

export function rememberSeen(target: Target, tasks: Task[]): void {
  writeRecord(seenPath(target), { tasks: [...new Set([...readSeen(target), ...tasks.map(splitHash)])] });
}

function readSeen(target: Target): Set<string> {
  const recorded = readRecord<{ tasks: string[] }>(seenPath(target))?.tasks;
  if (recorded) return new Set(recorded);
  // Format 1 kept no such record, but each run's own tasks tell.
  const searches = listRuns(target.path).filter(({ job, end }) => job === 'evolve' && end?.outcome !== 'dry run');
  return new Set(
    searches.flatMap((run) => tasksOfRun(run.folder).filter(({ split }) => split !== 'holdout')).map(splitHash),
  );
}

function seenPath({ path }: Target): string {
  return statePath('seen', `${fingerprint(realPath(path))}.json`);
}
