import { paragraphs, quote } from '../calls/helper-prompt.ts';
import { describeTask } from '../core/task.ts';
import { oneLine, shorten } from '../core/text.ts';
import type { ToolCall } from '../core/transcript.ts';
import type { FinishedTrial } from '../core/trial.ts';

/** A trial for a helper to read: the task, what the agent said, and what it did. `room` is the most characters of each. */
export function describeTrial({ task, transcript }: FinishedTrial, room: number): string {
  const { answer, trace, diff } = transcript;
  return paragraphs(
    quote('task', shorten(describeTask(task), room / 2)),
    task.expected && quote('expected', shorten(task.expected, room / 2)),
    quote('answer', shorten(answer, room)),
    trace && quote('trace', shorten(trace.tools.map(describeCall).join('\n') || 'No tool was called.', room / 3)),
    diff !== undefined && quote('diff', shorten(diff, room) || 'No file was changed.'),
  );
}

function describeCall({ name, args, status, output }: ToolCall): string {
  // A command is the action itself, and its denial is ours.
  if (typeof args.command === 'string') return `${name}: ${oneLine(args.command, 1000)}`;
  // An edit that was refused is in no diff.
  const room = status === 'error' ? 1000 : 300;
  return `${name} ${oneLine(JSON.stringify(args), room)} -> ${status} ${oneLine(output, 100)}`;
}

/** What a judge reads of one case. */
export const CASE_ROOM = 12_000;
