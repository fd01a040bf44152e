import type { Usage } from '../../calls/usage.ts';
import { groupBy, uniqueBy } from '../../core/lists.ts';
import type { Rule } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import { describeTask, type Split } from '../../core/task.ts';
import { shorten } from '../../core/text.ts';
import type { Transcript } from '../../core/transcript.ts';
import type { Change } from '../../engines/engine.ts';
import type { Gate } from '../../gates/gate.ts';
import type { Comparison } from '../../gates/pairs.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import type { Outcome, Run } from '../../runs/store.ts';
import type { Options } from '../options.ts';

export interface Verdict {
  outcome: Outcome | 'dry run' | 'no new lesson';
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

export interface ShownTask {
  task: string;
  /** It comes from the user's chats, and stays out of anything that is shared. */
  isPrivate?: boolean;
}

/** One line of the rule table. */
export interface RuleRow extends Pick<Rule, 'source' | 'edit' | 'lesson'> {
  rule: string;
  status: 'newly broken' | 'broken' | 'mended' | 'kept' | 'replaced' | 'not tested';
  file?: string;
  line?: number;
  /** Why it was not tested, or what else the reader should know. */
  note?: string;
  before?: { kept: number; total: number };
  after?: { kept: number; total: number };
  /** A trial that broke it. */
  example?: ShownTask & { answer: string; reason: string };
}

export interface DroppedTask extends ShownTask {
  rules: string[];
  kind: 'unfair' | 'file-wrong';
  reason: string;
}

/** One task, with each side's answers to it. */
export interface TaskRow extends ShownTask {
  id?: string;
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
  /** The test: of the mended rules, of a shrunk text, or of two versions. */
  comparison?: Comparison;
  rules: RuleRow[];
  dropped: DroppedTask[];
  rows: TaskRow[];
  /** What was changed, then what was tried and left out. */
  changes: Change[];
  /** The rounds or generations of the search. */
  steps: number;
  /** For a shrunk text: how many holdout tasks pass with no file at all. */
  withoutFile?: { passed: number; total: number };
  /** The lessons that it worked on, and whether it adds one that nobody has confirmed. */
  lessonMarks?: string[];
  needsReview?: boolean;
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

export const NO_FINDINGS = { gates: [], rules: [], dropped: [], rows: [], changes: [], steps: 0, added: [] };
export const RESULT_FILE = 'result.json';

export function taskRows(before: GradedTrial[], after: GradedTrial[]): TaskRow[] {
  const [earlier, later] = [before, after].map((trials) => groupBy(trials, ({ task }) => task.key));
  return uniqueBy([...after, ...before], ({ task }) => task.key).map(({ task }) => ({
    ...shownTask(task),
    id: task.id,
    expected: task.expected,
    before: (earlier?.get(task.key) ?? []).flatMap(answerOf),
    after: (later?.get(task.key) ?? []).flatMap(answerOf),
  }));
}

export function shownTask(task: Task): ShownTask {
  return { task: shorten(describeTask(task), 4000), isPrivate: task.source === 'session' || undefined };
}

export function shownAnswer({ answer, diff }: Transcript): string {
  return shorten(diff ? `${answer}\n\n${diff}` : answer, 20_000);
}

/** The whole file's gain, from -1 to 1. */
export function gainOf({ before, after, comparison }: Findings): number | undefined {
  return comparison && (after.score ?? 0) - (before?.score ?? 0);
}

export function isFlaky({ after }: TaskRow): boolean {
  return after.some(({ passed }) => passed) && after.some(({ passed }) => !passed);
}

/** What the answers that failed were told, each once. */
export function failureFeedback({ after }: TaskRow): string[] {
  const lines = after.flatMap(({ passed, feedback }) => (passed ? [] : feedback));
  return [...new Set(lines)];
}

function answerOf({ transcript, grade }: GradedTrial): Answer[] {
  if (!grade) return [];
  const feedback = grade.passed ? [] : [grade.feedback];
  return [
    { text: shownAnswer(transcript), score: grade.score, passed: grade.passed, feedback, tokens: transcript.tokens },
  ];
}
