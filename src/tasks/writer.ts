import { z } from 'zod';
import { paragraphs, quote, readJson } from '../calls/helper-prompt.ts';
import type { Ask } from '../calls/helpers.ts';
import type { ToolAccess } from '../core/trial.ts';
import { describeAccess } from '../core/trial.ts';
import type { TaskRequirements } from './rows.ts';

/** What a helper model needs to write tasks for a target. */
export interface TaskWriter {
  ask: Ask;
  rules: TaskRequirements;
  /** The text that the tasks test, and what it imports. */
  text: string;
  imported: string;
  /** What kind of text it is, and what a task for it looks like. */
  about: string;
  taskGuide: string;
  setGuide?: string;
  /** A sample of the workspace's files. */
  files: string[];
  tools: ToolAccess;
  /** How each kind of check is written. */
  checkUsages: string[];
}

export function describeSubject({ about, text, imported, files, tools }: TaskWriter): string {
  return paragraphs(
    about,
    quote('current_text', text),
    imported && `It brings in this text as well:\n${quote('imported_text', imported)}`,
    files.length > 0
      ? `The agent's workspace holds these files, and perhaps more:\n${quote('project_files', files.join('\n'))}`
      : "The agent's workspace is empty.",
    describeAccess(tools),
    tools.edit
      ? 'A task may ask for a real, small change.'
      : 'So a task must be answerable in the reply: "show the code", "write the message", "which command would you run". Never ask it to make a change.',
    'A task names no file but those listed. If it needs code or data that is not there, it quotes a short piece itself.',
  );
}

const rows = z
  .array(z.looseObject({ task_input: z.unknown().optional() }))
  .refine((all) => all.some((row) => row.task_input));
const reply = z.union([
  rows,
  z
    .record(z.string(), z.unknown())
    .transform((wrapper) => Object.values(wrapper).find(Array.isArray))
    .pipe(rows),
]);

export function readRowsReply(text: string): unknown[] | undefined {
  return readJson(text, reply);
}
