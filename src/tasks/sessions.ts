import { basename, join } from 'node:path';
import { ROLE_LINE } from '../calls/helper-prompt.ts';
import { entriesOf, isWithin, realPath } from '../core/paths.ts';
import { findSecrets } from '../core/secrets.ts';
import { sha256, shorten } from '../core/text.ts';
import { linesOf } from '../core/text-file.ts';
import { words } from '../core/words.ts';
import { readChat } from '../gemini/chats.ts';
import type { ProjectState } from '../gemini/project-state.ts';
import { projectStates } from '../gemini/project-state.ts';
import type { Target } from '../targets/target.ts';

export interface PastRequest {
  request: string;
  /** The user's next message, which may be a correction. */
  followUp?: string;
}

export interface Mined {
  requests: PastRequest[];
  secrets: number;
  damaged: number;
}

/** A longer message is a pasted log or file. */
const MAX_MESSAGE = 8000;
const NEEDS_EARLIER_TALK =
  /^(?:yes|yep|no|nope|ok|okay|thanks|thank you|continue|go on|go ahead|proceed|try again|again|do it|same|undo that)\b(?:[\s,.;!]|$)/i;

/** The user's own opening requests that concern the target, newest first. */
export function mineSessions(target: Target, wanted: number): Mined {
  const mined: Mined = { requests: [], secrets: 0, damaged: 0 };
  const seen = new Set<string>();
  const holdsSecret = (message: string) => {
    const found = findSecrets(message).length > 0;
    mined.secrets += Number(found);
    return found;
  };
  for (const path of sessionFiles(target.place.root)) {
    if (mined.requests.length >= wanted) break;
    const session = readChat(linesOf(path));
    if (!session) mined.damaged++;
    const [first, second] = session && !session.isSubagent ? session.turns : [];
    if (!session || !first || first.sent.trimStart().startsWith(ROLE_LINE) || first.typed.length > MAX_MESSAGE)
      continue;

    const request = target.taskIn
      ? target.taskIn({ request: first.typed, skills: session.skills })
      : standingAlone(first.typed);
    const key = words(request ?? '').join(' ');
    if (!request || seen.has(key) || !seen.add(key) || holdsSecret(request)) continue;
    const next = second && second.typed.length <= MAX_MESSAGE && !holdsSecret(second.typed) ? second.typed : undefined;
    mined.requests.push({ request, followUp: next && shorten(next, 1500) });
  }
  return mined;
}

function standingAlone(request: string): string | undefined {
  const { length } = words(request);
  const isCommand = /^\/[\w:.-]+(?:\s|$)/.test(request);
  return length < 2 || isCommand || (length < 8 && NEEDS_EARLIER_TALK.test(request)) ? undefined : request;
}

/** A file's name starts with the time of its opening request. Subagents write one folder further down. */
function sessionFiles(root: string | undefined): string[] {
  const belongs = ({ folder, project }: ProjectState) =>
    !root || basename(folder) === sha256(root) || (project !== undefined && isWithin(realPath(root), project));
  return projectStates()
    .filter(belongs)
    .flatMap(({ folder }) =>
      entriesOf(join(folder, 'chats')).map(({ name }) => ({ name, path: join(folder, 'chats', name) })),
    )
    .filter(({ name }) => /^session-.*\.jsonl?$/.test(name))
    .sort((a, b) => (a.name < b.name ? 1 : -1))
    .map(({ path }) => path);
}
