import { paragraphs, quote } from '../calls/helper-prompt.ts';
import { byteSize } from '../core/text.ts';
import { describeAccessOf } from '../core/trial.ts';
import { describeTrial } from '../grading/evidence.ts';
import type { FailedTrial } from '../grading/tally.ts';

export interface RewriteOrder {
  role: 'mutate' | 'crossover' | 'reflect';
  text: string;
  /** What to do to it. */
  aim: string;
  failures?: FailedTrial[];
  /** A second version, to take from. */
  other?: string;
  /** Earlier changes that did not help. */
  tried?: string[];
  /** The bytes that it may add; if negative, that it must save. Unset where the aim states the size. */
  room?: number;
  /** Set for a change that touches most of the text, where edits would cost more than they save. */
  wholeText?: boolean;
}

/** What kind of text it is, and what of it must survive. */
export interface TextGuide {
  about: string;
  rewriteGuide: string;
}

const MOST_FAILURES = 8;
const FAILURE_ROOM = 2400;
/** From this size on, exact edits are asked for. */
const LONG_TEXT_BYTES = 2500;

export function rewritePrompt(order: RewriteOrder, { about, rewriteGuide }: TextGuide): string {
  const { text, aim, failures = [], other, tried = [], room } = order;
  const form = byteSize(text) >= LONG_TEXT_BYTES && !order.wholeText ? EDITS_FORM : WHOLE_FORM;
  const limits = [
    'Write general rules that would help on tasks you have not seen. Never copy a task or its answer in, and never refer to these trials or their grading.',
    "Drop, weaken or reverse none of the owner's rules, and demand nothing that the owner has not asked for.",
    rewriteGuide,
    "Keep the owner's language, voice and formatting, and their own words wherever they work. The result should read as if they wrote it: no capitals for emphasis, no alarm words.",
    text.includes('evolve:keep') && 'Leave each block between evolve:keep comments exactly as it is.',
    room !== undefined && describeRoom(text, room),
  ];
  return paragraphs(
    `Improve the text below. ${about}`,
    quote('current_text', text),
    other && quote('other_text', other),
    failures[0] &&
      `The agent fell short on the tasks below. ${describeAccessOf(failures.map(({ trial }) => trial))} In real use it has all its tools, so write for real use.`,
    ...failures
      .slice(0, MOST_FAILURES)
      .map(({ trial, feedback }, at) =>
        paragraphs(`## Failure ${at + 1}`, describeTrial(trial, FAILURE_ROOM), quote('feedback', feedback)),
      ),
    tried.length > 0 &&
      `These changes came to nothing, so do something else:\n${quote('feedback', tried.map((line) => `- ${line}`).join('\n'))}`,
    `## What to do\n${aim}`,
    limits.flatMap((limit) => (limit ? `- ${limit}` : [])).join('\n'),
    `Reply with one line that starts with "Why:" and tells the owner in a short sentence what you changed, then ${form}`,
  );
}

/** A model counts characters more easily than bytes. */
function charactersIn(text: string, bytes: number): number {
  return Math.floor(bytes * (text ? text.length / byteSize(text) : 1));
}

function describeRoom(text: string, room: number): string {
  const characters = charactersIn(text, Math.abs(room));
  return room > 0
    ? `The text may get at most ${characters} characters longer. A longer one is thrown away.`
    : `The text is at its size limit, and must come out at least ${characters + 1} characters shorter. Win that room by saying a wordy passage more briefly.`;
}

const WHOLE_FORM = 'the whole text, with nothing left out, between <new_text> and </new_text>.';

const EDITS_FORM = `a few small edits in this form. Each "find" is copied exactly from the text and occurs there only once; an empty one adds to the end.
<edits>
<edit><find>the old words</find><replace>the new words</replace></edit>
</edits>
Only if most of the text must change, give all of it between <new_text> and </new_text> instead.`;
