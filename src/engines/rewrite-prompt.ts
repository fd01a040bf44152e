import { paragraphs, quote } from '../calls/helper-prompt.ts';
import { describeTask } from '../core/task.ts';
import { byteSize, shorten } from '../core/text.ts';
import { describeAccess } from '../core/trial.ts';
import { type Criterion, type GradedTrial, traceSummary } from '../grading/graded.ts';

/** A trial, with the criteria of it that a rewrite should mend. */
export interface FailedTrial {
  trial: GradedTrial;
  criteria: Criterion[];
}

export interface RewriteOrder {
  role: 'mutate' | 'crossover' | 'reflect';
  /** What to do to the text. */
  aim: string;
  failures?: FailedTrial[];
  /** A second version, to take from. */
  other?: string;
  /** Earlier changes that did not help. */
  rejected?: string[];
  /** Set for a change that touches most of the text, where edits would cost more than they save. */
  wholeText?: boolean;
}

export interface Frame {
  /** What kind of text it is, and what of it must survive. */
  about: string;
  rewriteGuide: string;
  /** The most bytes that the new text may have. */
  allowance: number;
}

const MOST_FAILURES = 8;
/** From this size on, exact edits are asked for. */
const LONG_TEXT_BYTES = 2500;

export function failuresIn(trials: GradedTrial[]): FailedTrial[] {
  return trials
    .filter(({ passed }) => !passed)
    .map((trial) => ({ trial, criteria: trial.criteria.filter(({ passed }) => !passed) }));
}

export function rewritePrompt(text: string, order: RewriteOrder, { about, rewriteGuide, allowance }: Frame): string {
  const { aim, failures = [], other, rejected = [] } = order;
  const size = byteSize(text);
  const form = size >= LONG_TEXT_BYTES && !order.wholeText ? EDITS_FORM : WHOLE_FORM;
  // A model can count characters more easily than bytes.
  const gap = `about ${Math.floor((Math.abs(allowance - size) * text.length) / size)} characters`;
  const room = size <= allowance ? `so there is room for ${gap} more` : `so ${gap} must go`;
  return paragraphs(
    `Improve the text below. ${about}`,
    quote('current_text', text),
    other && quote('other_text', other),
    failures[0] &&
      `The agent fell short on the tasks below. ${describeAccess(failures[0].trial.tools)} In real use it has all its tools.`,
    ...failures.slice(0, MOST_FAILURES).map(describeFailure),
    rejected.length > 0 &&
      `These changes were tried and rejected, so do something else:\n${quote(
        'feedback',
        rejected
          .slice(-8)
          .map((line) => `- ${line}`)
          .join('\n'),
      )}`,
    `## What to do\n${aim}`,
    `- Write general rules that would help on tasks you have not seen. Never copy a task or its answer in, never refer to this trial or its scoring, and add nothing that serves only to satisfy a check.
- Drop, weaken or reverse none of the owner's rules. Feedback can be wrong: skip a failure whose cure would make an exception to one of them.
- ${rewriteGuide}
- Keep the owner's language, voice and formatting, and their own words wherever they work.
- Leave any block between the evolve:keep comments exactly as it is. Add no keys or passwords.
- The new text may have at most ${allowance} bytes. It has ${size} now, ${room}. A longer one is thrown away.`,
    `Reply with one line that starts with "Why:" and says what you changed, then ${form}`,
  );
}

const WHOLE_FORM = 'the whole text, with nothing left out, between <new_text> and </new_text>.';

const EDITS_FORM = `a few small edits in this form. Each "find" is copied exactly from the text and occurs there only once; an empty one adds to the end.
<edits>
<edit><find>the old words</find><replace>the new words</replace></edit>
</edits>
Only if most of the text must change, give all of it between <new_text> and </new_text> instead.`;

function describeFailure({ trial: { task, transcript }, criteria }: FailedTrial, at: number): string {
  const trace = traceSummary(transcript);
  return paragraphs(
    `## Failure ${at + 1}`,
    quote('task', shorten(describeTask(task), 1200)),
    task.expected && quote('expected', shorten(task.expected, 600)),
    quote('answer', shorten(transcript.answer, 1500)),
    trace && quote('trace', trace),
    transcript.diff !== undefined && quote('diff', shorten(transcript.diff, 2500) || 'No file was changed.'),
    quote('feedback', [...new Set(criteria.map(({ feedback }) => feedback))].join('\n')),
  );
}
