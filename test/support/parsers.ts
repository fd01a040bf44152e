import { createContext, Script } from 'node:vm';
import { z } from 'zod';
import { quote, readJson, unquote } from '../../src/calls/helper-prompt.ts';
import { orUndefined } from '../../src/core/errors.ts';
import { findSecrets } from '../../src/core/secrets.ts';
import { encodeLike } from '../../src/core/text-file.ts';
import { words } from '../../src/core/words.ts';
import { toBlocks } from '../../src/engines/blocks.ts';
import { readRewrite } from '../../src/engines/rewrite-reply.ts';
import { readCallResult } from '../../src/gemini/call-result.ts';
import { readChat } from '../../src/gemini/chats.ts';
import { readFrontMatter } from '../../src/gemini/front-matter.ts';
import { importsIn } from '../../src/gemini/imports.ts';
import { readTableRows } from '../../src/tasks/formats/table.ts';
import { readRow } from '../../src/tasks/rows.ts';

const result = (text) => ({ exitCode: 1, stdout: text, stderr: text, timedOut: false });

/** Every parser of ours that meets a user's or a model's text. */
export const PARSERS = {
  jsonOutput: (text) => readCallResult(result(text), { trace: false, maxTurns: 10 }),
  streamOutput: (text) => readCallResult(result(text), { trace: true, maxTurns: 10 }),
  helperJson: (text) => readJson(text, z.array(z.string())),
  rewrite: (text) =>
    ['', '<new_text>', '<edits>'].map((tag) => readRewrite(`${tag}${text}${tag.replace('<', '</')}`, 'Old.')),
  quote: (text) => unquote(quote('task', text)),
  imports: importsIn,
  blocks: toBlocks,
  words,
  secrets: findSecrets,
  lineEnds: (text) => encodeLike(Buffer.from(text), text),
  frontMatter: (text) => orUndefined(() => readFrontMatter(`---\n${text}\n---\n`)),
  chat: (text) =>
    readChat([JSON.stringify({ sessionId: 's', messages: [{ type: 'user', content: text }] }), ...text.split('\n')]),
  row: (text) => readRow({ task_input: 'a', checks: [text] }, 'golden'),
  table: (text) => orUndefined(() => readTableRows(`task_input\n${text}`)),
};

export const PIECES = [
  '{',
  '[',
  '}',
  '"',
  '`',
  ' ',
  '\n',
  '\\',
  '<',
  '>',
  '-',
  '*',
  '#',
  '@a',
  'a',
  '1',
  '中',
  '.',
  ':',
  '<find>',
  '<!--',
  'eyJ',
  'Attempt 1 failed',
  '(rest ',
];

/** Throws if the parser throws, or has not ended after `ms`. */
export function parseWithin(ms, parse, text) {
  new Script('parse(text)').runInContext(createContext({ parse, text }), { timeout: ms });
}
