import { ROLE_LINE } from '../calls/helper-prompt.ts';
import { groupBy } from '../core/lists.ts';
import { findSecrets } from '../core/secrets.ts';
import { fingerprint, oneLine, shorten } from '../core/text.ts';
import { linesOf } from '../core/text-file.ts';
import { words } from '../core/words.ts';
import type { UserMessage } from '../gemini/chats.ts';
import { readChat } from '../gemini/chats.ts';

/** So many chats of one message that open alike come from a script. */
const SCRIPTED_FROM = 3;
const OPENING_WORDS = 10;
/** A longer message holds something pasted. */
const MAX_TYPED = { characters: 700, lines: 8 };
const MAX_FRAMING_LINE = 240;

/** The user's turns of a chat file; none if a subagent or we held it. Undefined if it is damaged. */
export function turnsOf(path: string): UserMessage[] | undefined {
  const chat = readChat(linesOf(path));
  return chat && (chat.isSubagent || chat.turns[0]?.sent.trimStart().startsWith(ROLE_LINE) ? [] : chat.turns);
}

/** What the runs of one script's template have in common. Only a chat of one message has it. */
export function templateOf([first, second]: UserMessage[]): string | undefined {
  return first && !second
    ? fingerprint(words(first.typed.slice(0, 1000).replace(/\d+/g, '')).slice(0, OPENING_WORDS))
    : undefined;
}

export function scriptedTemplates(templates: (string | undefined)[]): Set<string | undefined> {
  const repeated = [...groupBy(templates, (template) => template)].filter(
    ([template, { length }]) => template && length >= SCRIPTED_FROM,
  );
  return new Set(repeated.map(([template]) => template));
}

/** A message without what was pasted into it. Of a long one, only a short line before or after the paste is kept. */
export function typedWords(message: string): string {
  const parts = message.split('```').map((part, at) => (at % 2 ? '\n[pasted]\n' : part));
  const lines = parts
    .join('')
    .split('\n')
    .filter((line) => !line.startsWith('>'));
  const text = lines.join('\n').trim();
  if (text.length <= MAX_TYPED.characters && lines.length <= MAX_TYPED.lines) return text;
  const paragraphsOfText = text.split(/\n\s*\n/);
  const framing = (line = '') => (line.length <= MAX_FRAMING_LINE && !line.includes('\n') ? line : '');
  const last = paragraphsOfText.length > 1 ? framing(paragraphsOfText.at(-1)) : '';
  return [framing(text.split('\n', 1)[0]), '[pasted]', last].filter(Boolean).join('\n');
}

/** Undefined if it looks like it holds a credential. A scan can find the start of a key and miss the rest, so all goes. */
export function unlessSecret(text: string): string | undefined {
  return findSecrets(text).length ? undefined : text;
}

/** What the agent did and said in answer to a message, as text. */
export function describeResponse(
  { calls, reply }: UserMessage,
  room: { calls: number; output: number; reply: number },
): string {
  const actions = calls.slice(-room.calls).map(({ name, subject, output, wasCancelled }) => {
    const result = wasCancelled
      ? ', which the user cancelled'
      : room.output && output
        ? `, which gave: ${oneLine(unlessSecret(output) ?? '…', room.output)}`
        : '';
    return `(Called ${name} on ${oneLine(unlessSecret(subject) ?? '…')}${result})`;
  });
  return [...actions, shorten(unlessSecret(reply) ?? '…', room.reply)].filter(Boolean).join('\n');
}
