import { join } from 'node:path';
import type { Usage } from '../calls/usage.ts';
import { groupBy } from '../core/lists.ts';
import { readRecord } from '../core/stored.ts';
import { describeTask, type Split } from '../core/task.ts';
import { shorten } from '../core/text.ts';
import type { Gate } from '../gates/gate.ts';
import type { Comparison } from '../gates/pairs.ts';
import type { GradedTrial } from '../grading/graded.ts';
import type { Outcome, Run } from '../runs/store.ts';
import type { Options } from './options.ts';

export interface Verdict {
  outcome: Outcome | 'dry run';
  /** One sentence. */
  summary: string;
  /** What would settle it, or what else to try. */
  advice?: string;
  exitCode: number;
}

export interface Answer {
  text: string;
  score: number;
  passed: boolean;
  /** What was wrong with it. */
  feedback: string[];
  tokens: number;
}

/** One task, with each side's answers to it. */
export interface TaskRow {
  id?: string;
  task: string;
  expected?: string;
  before: Answer[];
  after: Answer[];
}

/** What a job found out. */
export interface Findings {
  verdict: Verdict;
  gates: Gate[];
  sizes?: Record<Split, number>;
  /** The two versions of the whole file. `before` is unset when nothing is compared. */
  before?: { name: string; text: string; score?: number };
  after: { name: string; text: string; score?: number };
  comparison?: Comparison;
  rows: TaskRow[];
  /** The winner's ancestors, oldest first. */
  lineage: { reason: string; score?: number }[];
  /** The best val score against the calls spent. */
  progress: { calls: number; score: number }[];
  /** Rules that the audit found new. */
  added: string[];
}

/** The table, the files, the exit code and `--apply` all read this. */
export interface Result extends Findings {
  job: Run['job'];
  /** Unset for a dry run that made no call. */
  run?: Pick<Run, 'id' | 'folder'>;
  target: { name: string; path: string; type: string };
  options: Options;
  /** The model that answered the trials. */
  model?: string;
  usage: Usage;
  /** The tasks with a trial that could not be scored. */
  leftOut: number;
  elapsedSeconds: number;
  timestamp: string;
}

export const NO_FINDINGS = { rows: [], lineage: [], progress: [], added: [] };
export const RESULT_FILE = 'result.json';

export function readResult({ id, folder }: Run): Result | undefined {
  const result = readRecord<Result>(join(folder, RESULT_FILE));
  return result && { ...result, run: { id, folder } };
}

export function taskRows(before: GradedTrial[], after: GradedTrial[]): TaskRow[] {
  const earlier = groupBy(before, ({ task }) => task.key);
  return [...groupBy(after, ({ task }) => task).entries()].map(([task, trials]) => ({
    id: task.id,
    task: shorten(describeTask(task), 4000),
    expected: task.expected,
    before: (earlier.get(task.key) ?? []).map(answerOf),
    after: trials.map(answerOf),
  }));
}

export function isFlaky({ after }: TaskRow): boolean {
  return after.some(({ passed }) => passed) && after.some(({ passed }) => !passed);
}

/** What the answers that failed were told, each once. */
export function failureFeedback({ after }: TaskRow): string[] {
  const lines = after.flatMap(({ passed, feedback }) => (passed ? [] : feedback));
  return [...new Set(lines)];
}

function answerOf({ transcript: { answer, diff, tokens }, score, passed, criteria }: GradedTrial): Answer {
  const text = shorten(diff ? `${answer}\n\n${diff}` : answer, 20_000);
  return {
    text,
    score,
    passed,
    feedback: [...new Set(criteria.flatMap((one) => (one.passed ? [] : one.feedback)))],
    tokens,
  };
}
