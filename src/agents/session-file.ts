import { attempt } from '../core/errors.ts';

/** One message of the user's. */
export interface Turn {
  /** The user's own words. */
  typed: string;
  /** What the model got, with commands and files expanded. */
  sent: string;
}

export interface RecordedSession {
  isSubagent: boolean;

  turns: Turn[];
  /** Activated in answer to the first turn. */
  skills: string[];
}

type Content = string | { text?: string }[] | undefined;

interface Message {
  id?: string;
  type?: string;
  content?: Content;
  displayContent?: Content;
  toolCalls?: { name?: string; args?: { name?: string } }[];
}

interface Metadata {
  sessionId?: string;
  kind?: string;

  messages?: Message[];
}

interface Entry extends Message, Metadata {
  $set?: Metadata;
  $patch?: { updates?: Message[]; removeIds?: string[]; orderIds?: string[] };
  $rewindTo?: string;
}

const CONTEXT_BLOCK = /^\s*<(session_context|loaded_context|hook_context|state_snapshot)>[\s\S]*?<\/\1>\s*/;

/** Reads Gemini CLI's record of a chat: one JSON object, or a log of JSON lines. Undefined if it is damaged. */
export function parseSession(text: string): RecordedSession | undefined {
  return attempt(() => {
    const { metadata, messages } = replay(entriesIn(text));
    if (!metadata.sessionId) return undefined;
    const turns: Turn[] = [];
    const skills: string[] = [];
    for (const { type, content, displayContent, toolCalls = [] } of messages) {
      const sent = type === 'user' ? textIn(content) : '';
      const typed = sent && (textIn(displayContent) || sent.split('\n--- Content from referenced files ---')[0]);
      if (typed) turns.push({ typed: typed.trim(), sent });
      if (turns.length !== 1) continue;
      skills.push(...toolCalls.flatMap(({ name, args }) => (name === 'activate_skill' && args?.name) || []));
    }
    return { isSubagent: metadata.kind === 'subagent', turns, skills };
  });
}

function entriesIn(text: string): Entry[] {
  const lines = text
    .trim()
    .split('\n')
    .filter((line) => line.trim());
  if (lines[0]?.trim() === '{') return [JSON.parse(text)];
  // The last line may still be being written.
  return lines.map((line, at) =>
    at > 0 && at === lines.length - 1 ? (attempt(() => JSON.parse(line)) ?? {}) : JSON.parse(line),
  );
}

function replay(entries: Entry[]): { metadata: Metadata; messages: Message[] } {
  const metadata: Metadata = {};
  let messages = new Map<unknown, Message>();
  const replaceAll = (list: Message[]) => {
    messages = new Map(list.map((message, at) => [message.id ?? at, message]));
  };
  for (const entry of entries) {
    const set = entry.$set ?? (entry.sessionId ? entry : undefined);
    if (set) {
      Object.assign(metadata, set);
      if (set.messages) replaceAll(set.messages);
    } else if (entry.$patch) {
      const { updates = [], removeIds = [], orderIds } = entry.$patch;
      for (const update of updates)
        if (messages.has(update.id)) messages.set(update.id, { ...messages.get(update.id), ...update });
      for (const id of removeIds) messages.delete(id);
      if (orderIds) replaceAll([...orderIds.flatMap((id) => messages.get(id) ?? []), ...messages.values()]);
    } else if (entry.$rewindTo) {
      const at = [...messages.keys()].indexOf(entry.$rewindTo);
      if (at >= 0) replaceAll([...messages.values()].slice(0, at));
    } else if (entry.id) {
      messages.set(entry.id, entry);
    }
  }
  return { metadata, messages: [...messages.values()] };
}

function textIn(content: Content): string {
  const parts = typeof content === 'string' ? [content] : (content ?? []).map(({ text }) => text ?? '');
  return parts.map((part) => part.replace(CONTEXT_BLOCK, '')).join('');
}
