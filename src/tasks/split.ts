import { groupBy, memoized, rankBy } from '../core/lists.ts';
import type { Split, Task } from '../core/task.ts';
import { fingerprint } from '../core/text.ts';

export type TaskSets = Record<Split, Task[]>;

/** Cuts the tasks 50/25/25 in the order of their hashes, so a set splits alike in every run. A row's own `split` wins. */
export function splitTasks(tasks: Task[]): TaskSets {
  const hashed = tasks.map((task) => ({ task, hash: splitHash(task) + task.key }));
  const byHash = hashed.sort((a, b) => (a.hash < b.hash ? -1 : 1)).map(({ task }) => task);
  // Each rule's tasks are spread evenly along the order, so that every set gets its share of them.
  const places = [...groupBy(byHash, ({ rules }) => rules[0]).values()].flatMap((same) =>
    same.map((task, at) => ({ task, place: at / same.length })),
  );
  const ordered = rankBy(places, ({ task, place }) => Number(task.wasSeen ?? false) - place).map(({ task }) => task);
  const free = ordered.filter(({ split }) => !split);
  const { train, val } = splitSizes(free.length);
  const drawn = new Map(
    free.map((task, at): [Task, Split] => [
      task,
      at < train ? 'train' : at < train + val || task.wasSeen ? 'val' : 'holdout',
    ]),
  );
  const sets: TaskSets = { train: [], val: [], holdout: [] };
  const firstOfChat = memoized((chat: string) => ordered.find((task) => task.chat === chat) as Task);
  for (const task of ordered) {
    const split = task.split ?? drawn.get(task.chat ? firstOfChat(task.chat) : task) ?? 'train';
    sets[split].push({ ...task, split });
  }
  // A set that is marked only as train and holdout lends a third of train.
  if (!sets.val.length && !tasks.some(({ chat }) => chat)) {
    sets.val = sets.train.splice(0, Math.floor(sets.train.length / 3)).map((task) => ({ ...task, split: 'val' }));
  }
  return sets;
}

/** Tasks that differ only in letter case, spacing or Unicode form stand side by side in the order, and so land in one set. */
export function splitHash({ input, shell, files }: Task): string {
  return fingerprint([input.normalize().toLowerCase().replace(/\s+/g, ' '), shell, files]);
}

function splitSizes(total: number): Record<Split, number> {
  const train = Math.max(Math.min(1, total), Math.floor(total / 2));
  const val = Math.floor(total / 4);
  return { train, val, holdout: total - train - val };
}

export function allTasks({ train, val, holdout }: TaskSets): Task[] {
  return [...train, ...val, ...holdout];
}

/** The tasks that a survey and a search may use. */
export function seenTasks({ train, val }: TaskSets): Task[] {
  return [...train, ...val];
}

export function joinSets(one: TaskSets, other: TaskSets): TaskSets {
  return {
    train: [...one.train, ...other.train],
    val: [...one.val, ...other.val],
    holdout: [...one.holdout, ...other.holdout],
  };
}

export function sizesOf({ train, val, holdout }: TaskSets): Record<Split, number> {
  return { train: train.length, val: val.length, holdout: holdout.length };
}
