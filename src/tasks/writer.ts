import { z } from 'zod';
import { paragraphs, quote, readJsonList } from '../calls/helper-prompt.ts';
import type { ToolAccess } from '../core/trial.ts';
import { describeAccess } from '../core/trial.ts';
import type { ProjectView } from './excerpts.ts';
import type { TaskRequirements } from './rows.ts';

/** What a helper model needs to write tasks for a target. It never holds a rewrite. */
export interface TaskWriter extends ProjectView {
  requirements: TaskRequirements;
  /** The text that the tasks test, and what it draws in. */
  text: string;
  imported: string;
  /** What the text names, and the project no longer has. */
  deadFacts: string[];
  /** What kind of text it is, and what a task for it looks like. */
  about: string;
  taskGuide: string;
  /** What a trial may do, and what one about an action may. */
  tools: ToolAccess;
  actionTools: ToolAccess;
}

export function describeSubject({ about, text, imported, files, excerpts, tools, deadFacts }: TaskWriter): string {
  return paragraphs(
    about,
    quote('current_text', text),
    imported && `It brings in this text as well:\n${quote('imported_text', imported)}`,
    files.length > 0
      ? `The agent's workspace holds these files, and perhaps more:\n${quote('project_files', files.join('\n'))}`
      : "The agent's workspace is empty.",
    ...excerpts.map(({ path, text: start }) => `The start of ${path}:\n${quote('excerpt', start)}`),
    deadFacts.length > 0 &&
      `The text is out of date about these, so no task may name them or rest on them:\n${quote('excerpt', deadFacts.join('\n'))}`,
    describeAccess(tools),
    tools.edit
      ? 'A task may ask for a real, small change.'
      : 'So a task must be answerable in the reply: "show me the code", "write the message", "which commands do I run". Do not ask the agent to make a change or to run something.',
    'The agent will look. So a task claims nothing about the project that you have not seen above: no other file, and no function or bug in a file. It may ask for something new. If it needs code or data that is not there, it quotes a short piece itself.',
  );
}

const row = z.looseObject({ task_input: z.unknown().refine(Boolean) });

export function readRowsReply(text: string): unknown[] | undefined {
  return readJsonList(text, row);
}
