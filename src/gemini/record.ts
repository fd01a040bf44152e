import { join } from 'node:path';
import { filesBelow } from '../core/paths.ts';
import type { Turn } from '../core/task.ts';
import { linesOf } from '../core/text-file.ts';
import type { Fault } from '../core/transcript.ts';
import { readChat } from './chats.ts';
import type { Delivery } from './delivery.ts';

/** Two things go wrong with exit 0 and no error. Only the session's record in the overlay shows them. */
export function faultInRecord(
  home: string,
  { input, isCommand }: Delivery,
  history: Turn[] = [],
): Omit<Fault, 'requests'> | undefined {
  const [first = '', ...later] = filesBelow(join(home, '.gemini', 'tmp'))
    .filter((path) => /\/chats\/session-[^/]*\.jsonl?$/.test(path))
    .flatMap((path) => readChat(linesOf(path))?.turns ?? [])
    .slice(history.filter(({ role }) => role === 'user').length)
    .map(({ sent }) => sent.trim());
  const name = input.split(/\s/, 1)[0];
  if (isCommand && (first === input || (first.startsWith(`${name} `) && first.includes('--- Content from')))) {
    return {
      cause: 'setup',
      message: `${name} was sent as plain text instead of being expanded; another command or an extension may have that name`,
    };
  }
  // Older CLIs answer a broken stream with this, and join the two replies.
  return later.includes('System: Please continue.') ? { cause: 'empty', message: 'the reply broke off' } : undefined;
}
