import { join } from 'node:path';
import { readRecord } from '../../core/stored.ts';
import type { Gate } from '../../gates/gate.ts';
import type { Run } from '../../runs/store.ts';
import type { Answer, Result, TaskRow } from './result.ts';
import { NO_FINDINGS, RESULT_FILE } from './result.ts';

/** What `result.json` of format 1 has in place of rules and changes. */
interface Format1Result extends Omit<Result, keyof typeof NO_FINDINGS | 'leftOut'> {
  gates: Gate[];
  rows: TaskRow[];
  lineage: { reason: string }[];
  progress: unknown[];
}

/** A finished run's result, in today's form whatever its format. */
export function readResult({ id, folder }: Run): Result | undefined {
  const stored = readRecord<Result | Format1Result>(join(folder, RESULT_FILE));
  if (!stored || 'rules' in stored) return stored && { ...stored, run: { id, folder } };
  // It kept the feedback of checks that passed as well, told apart only by its first word.
  const failuresOnly = (answer: Answer) => ({
    ...answer,
    feedback: answer.feedback.filter((line) => !line.startsWith('Passed:')),
  });
  return {
    ...NO_FINDINGS,
    ...stored,
    run: { id, folder },
    leftOut: 0,
    rows: stored.rows.map((row) => ({
      ...row,
      before: row.before.map(failuresOnly),
      after: row.after.map(failuresOnly),
    })),
    changes: stored.lineage.slice(1).map(({ reason }) => ({ rules: [], why: reason, removed: [], added: [] })),
    steps: Math.max(0, stored.progress.length - 1),
  };
}
