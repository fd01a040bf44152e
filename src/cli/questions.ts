import { EXIT, ExplainedError } from '../core/errors.ts';
import type { Lesson } from '../core/rule.ts';
import { printable } from '../core/text.ts';
import { describeLesson } from '../report/rule-table.ts';

/** Questions go to stderr, like progress, so that the result can be piped. */
const STREAMS = { input: process.stdin, output: process.stderr };

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export async function chooseLessons(lessons: (Lesson & { isTicked: boolean })[]): Promise<string[]> {
  const { multiselect } = await import('@clack/prompts');
  return answered(
    await multiselect({
      ...STREAMS,
      message: 'Your chats show these lessons. Untick any that you do not want as a rule.',
      options: lessons.map((lesson) => ({
        value: lesson.text,
        label: printable(`${lesson.text} ${describeLesson(lesson)}`),
      })),
      initialValues: lessons.flatMap(({ text, isTicked }) => (isTicked ? text : [])),
      required: false,
    }),
  );
}

export async function confirm(message: string): Promise<boolean> {
  const prompts = await import('@clack/prompts');
  return answered(await prompts.confirm({ ...STREAMS, message: printable(message), initialValue: false }));
}

/** A prompt that was left with Ctrl-C gives a symbol. */
function answered<T>(answer: T): Exclude<T, symbol> {
  if (typeof answer === 'symbol') throw new ExplainedError('Interrupted. Nothing was changed.', EXIT.interrupted);
  return answer as Exclude<T, symbol>;
}
