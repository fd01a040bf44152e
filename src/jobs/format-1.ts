import { join } from 'node:path';
import type { Attempt } from '../calls/usage.ts';
import { isAttempt, isPaid } from '../calls/usage.ts';
import { readLines } from '../core/stored.ts';
import type { Task } from '../core/task.ts';
import { fingerprint } from '../core/text.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Trial } from '../core/trial.ts';
import { type Journal, journalOf } from '../runs/journal.ts';
import { readRow, rowOf } from '../tasks/rows.ts';
import { splitHash } from '../tasks/split.ts';

// Opens what release 1.0.0 stored. Its files are read where they lie, and never rewritten.

/** The tasks of a stopped run: the user's rows, or those that were generated for it. */
export function sourceOfFormat1(runFolder: string): { golden: Task[] } | undefined {
  const [{ golden = [] } = {}] = journalOf(runFolder).read<{ golden?: Task[] }>('material');
  const saved = readLines<{ format_version?: number }>(join(runFolder, 'dataset.jsonl')).filter(
    (row) => row.format_version === 1,
  );
  const rows = saved.length ? saved : golden.map((task) => rowOf({ ...task, rules: [] }));
  const tasks = rows.map((row) => readRow(row, 'golden')).filter((task) => typeof task !== 'string');
  return tasks.length ? { golden: tasks } : undefined;
}

/** Its answer to a trial. Those with edits are of no use: it kept their diff, but not the files. */
export function answerOfFormat1(journal: Journal, { text, task, model, sample, tools }: Trial): Transcript | undefined {
  const key = `${fingerprint(['trial', model, fingerprint([text, splitHash(task)])])}.${sample}`;
  const answered = journal.read<Attempt>(key).find((attempt) => 'transcript' in attempt);
  return tools.edit ? undefined : answered?.transcript;
}

export function callsOfFormat1(journal: Journal): number {
  return journal.everything().filter((stored) => isAttempt(stored) && !stored.role && isPaid(stored)).length;
}
