import { shorten } from '../core/text.ts';
import { words } from '../core/words.ts';
import type { UserMessage } from '../gemini/chats.ts';
import { skillsActivatedIn } from '../gemini/chats.ts';
import { isCommandLine } from '../gemini/command-syntax.ts';
import { chatFiles } from '../gemini/project-state.ts';
import type { Target } from '../targets/target.ts';
import { templateOf, turnsOf, unlessSecret } from './own-chats.ts';

export interface PastRequest {
  request: string;
  /** The user's next message, which may be a correction. */
  followUp?: string;
}

/** A longer message is a pasted log or file. */
const MAX_MESSAGE = 8000;
const NEEDS_EARLIER_TALK =
  /^(?:yes|yep|no|nope|ok|okay|thanks|thank you|continue|go on|go ahead|proceed|try again|again|do it|same|undo that)\b(?:[\s,.;!]|$)/i;

/** The user's own opening requests that concern the target, newest first. A script's template counts once. */
export function openingRequests(target: Target, wanted: number): PastRequest[] {
  const requests: PastRequest[] = [];
  const seen = new Set<string>();
  const isNew = (key: string) => seen.size < seen.add(key).size;
  const usable = (message: UserMessage | undefined) =>
    message && message.typed.length <= MAX_MESSAGE ? unlessSecret(message.typed) : undefined;
  for (const { path } of chatFiles(target.place.root)) {
    if (requests.length >= wanted) break;
    const turns = turnsOf(path) ?? [];
    const [first, second] = turns;
    const typed = usable(first);
    if (!first || !typed) continue;
    const request = target.taskIn
      ? target.taskIn({ request: typed, skills: skillsActivatedIn(first) })
      : standingAlone(typed);
    if (!request || !isNew(words(request).join(' ')) || !isNew(templateOf(turns) ?? path)) continue;
    const next = usable(second);
    requests.push({ request, followUp: next && shorten(next, 1500) });
  }
  return requests;
}

function standingAlone(request: string): string | undefined {
  const { length } = words(request);
  return length < 2 || isCommandLine(request) || (length < 8 && NEEDS_EARLIER_TALK.test(request)) ? undefined : request;
}
