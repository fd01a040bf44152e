import { paragraphs, quote } from '../calls/helper-prompt.ts';
import type { Task } from '../core/task.ts';
import { oneLine } from '../core/text.ts';
import { readGeneratedRow } from './rows.ts';
import { describeSubject, readRowsReply, type TaskWriter } from './writer.ts';

/** More than this in one reply risks being cut off. */
const ROWS_PER_CALL = 60;
const MOST_LISTED = 120;

export interface Order {
  count: number;
  /** Tasks that the new ones must differ from. */
  known?: Task[];
  /** Asks for harder tasks, like these that the agent failed. */
  harderLike?: Task[];
  /** More calls, if the first ones bring too few. */
  topUps: number;
}

export function generationCalls({ count, topUps }: Order): number {
  return Math.ceil(count / ROWS_PER_CALL) + topUps;
}

/** Up to `count` new tasks, written by a model from the baseline. */
export async function generateTasks(writer: TaskWriter, order: Order): Promise<Task[]> {
  const known = order.known ?? [];
  const seen = new Set(known.map(({ key }) => key));
  const tasks: Task[] = [];
  for (let left = generationCalls(order); left > 0 && tasks.length < order.count; left--) {
    const count = Math.min(ROWS_PER_CALL, order.count - tasks.length);
    const prompt = datasetPrompt(writer, { ...order, count, known: [...known, ...tasks] });
    for (const raw of (await writer.ask('dataset', prompt, readRowsReply)) ?? []) {
      const task = readGeneratedRow(raw, 'synthetic', writer.rules);
      if (task && !seen.has(task.key) && seen.add(task.key)) tasks.push(task);
    }
  }
  return tasks.slice(0, order.count);
}

function datasetPrompt(writer: TaskWriter, { count, known = [], harderLike }: Order): string {
  const list = (tasks: Task[]) =>
    quote(
      'task',
      tasks
        .slice(-MOST_LISTED)
        .map(({ input }) => `- ${oneLine(input, 140)}`)
        .join('\n'),
    );
  return paragraphs(
    `Write ${count} tasks that show whether a coding agent really follows the text below.`,
    describeSubject(writer),
    `## The tasks
${writer.taskGuide} ${writer.setGuide ?? ''}
- Make them realistic everyday work, in the language that the text is written in, and varied in subject, length and tone.
- Each should tempt the agent to break a rule: its usual habit would give another answer than the text asks for. A task that is answered just as well without the text shows nothing.
- Never mention or hint at the rule, never quiz the agent on its instructions, and never order it to break one.
- Spread them over all the rules that can show in a reply, and let a task touch two or three where that is natural.`,
    harderLike &&
      'The agent passed nearly all of an earlier set. Make these harder: several rules at once, edge cases, and requests where the rule is easy to overlook.',
    harderLike && harderLike.length > 0 && `It did fail these, so write more in their spirit:\n${list(harderLike)}`,
    known.length > 0 && `These exist already. Write different ones, not rewordings:\n${list(known)}`,
    `## How each is scored
"expected_behavior" says in a sentence or two what a good answer does, naming the rules that apply. Where the text allows two readings, accept both.
"checks" holds up to three mechanical tests. When a row has checks, they alone score it; without them, a reader grades it against "expected_behavior". So if an answer that breaks the rule could pass them, say by merely mentioning a word, give none. Rules about meaning, order or what must not be done seldom suit a check. No correct answer may fail one, however it is worded or formatted:
- Use only words, commands and numbers that the text or the task states. Invent no limit and no phrase.
- A good answer may mention what it avoids, and "npm" is part of "pnpm": forbid something only with a pattern that cannot hit a good answer.
- Write the check for one rule the same way in every row.
The types; "not-" in front negates any:
${writer.checkUsages.map((usage) => `- ${usage}`).join('\n')}`,
    `Reply with a JSON array alone, of ${count} objects like this one, with any further field named above:
[{"task_input": "…", "expected_behavior": "…", "checks": [{"type": "…", "value": "…"}]}]`,
  );
}
