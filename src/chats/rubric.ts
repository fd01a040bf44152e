import { paragraphs, quote } from '../calls/helper-prompt.ts';
import type { Ask } from '../calls/helpers.ts';
import { settleAll } from '../core/errors.ts';
import { chunks } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import { mergeDuplicates, readGeneratedRow } from '../tasks/rows.ts';
import { describeSubject, readRowsReply, type TaskWriter } from '../tasks/writer.ts';
import type { PastRequest } from './opening-requests.ts';

const REQUESTS_PER_CALL = 60;

/** The model drops some requests, so a few more are mined than tasks are wanted. */
export function chatsToRead(tasks: number): number {
  return Math.ceil(tasks * 1.25);
}

/** Turns past requests into tasks that a single reply can answer. */
export async function writeRubrics(ask: Ask, writer: TaskWriter, requests: PastRequest[]): Promise<Task[]> {
  const replies = await settleAll(
    chunks(requests, REQUESTS_PER_CALL).map((batch) => ask('rubric', rubricPrompt(writer, batch), readRowsReply)),
  );
  return mergeDuplicates(
    replies.flatMap((rows) => rows ?? []).flatMap((raw) => readGeneratedRow(raw, 'session', writer.requirements) ?? []),
  );
}

function rubricPrompt(writer: TaskWriter, requests: PastRequest[]): string {
  return paragraphs(
    'Turn requests that a user once made to a coding agent into test tasks for the text below.',
    describeSubject(writer),
    ...requests.map(({ request, followUp }, at) =>
      paragraphs(`## Request ${at + 1}`, quote('request', request), followUp && quote('follow_up', followUp)),
    ),
    `## What to write
One row for each request, in order, and no rows of your own. Leave out a request that is small talk, that the text has no bearing on, or that makes no sense without something you cannot see.
${writer.taskGuide}
- Keep the user's words and language. Change only what is needed for the agent to answer it under the limits above.
- "expected_behavior" says in a sentence or two what a good answer does, given the request and the text. A follow-up is the user's next message: where it corrects the agent, what it asks for belongs in "expected_behavior", never in "task_input". Ignore one that only moves on.
- Expect only what the agent can know from the task, the text and the files.

Reply with a JSON array alone, of objects like this one, with any further field named above:
[{"task_input": "…", "expected_behavior": "…"}]`,
  );
}
