import { orUndefined } from '../core/errors.ts';
import { shorten } from '../core/text.ts';

/** A tool call, cut down to what tells it apart. */
export interface ChatCall {
  name: string;
  /** Its command, file or skill. */
  subject: string;
  output: string;
  wasCancelled: boolean;
}

/** One message of the user's, and what the agent did about it. */
export interface UserMessage {
  /** The user's own words. */
  typed: string;
  /** What the model got, with commands and files expanded. */
  sent: string;
  reply: string;
  calls: ChatCall[];
}

export interface Chat {
  isSubagent: boolean;
  turns: UserMessage[];
}

type Content = string | { text?: string }[] | undefined;

interface RecordedCall {
  name?: string;
  args?: Record<string, unknown>;
  status?: string;
  result?: { functionResponse?: { response?: { output?: unknown } } }[];
}

interface Message {
  id?: string;
  type?: string;
  content?: Content;
  displayContent?: Content;
  toolCalls?: RecordedCall[];
  calls?: ChatCall[];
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

const MAX_TEXT = 10_000;
const MAX_CALL_TEXT = 300;
const CONTEXT_BLOCK = /^\s*<(session_context|loaded_context|hook_context|state_snapshot)>[\s\S]*?<\/\1>\s*/;

/** Reads Gemini CLI's record of a chat: one JSON object, or a log of JSON lines. Undefined if it is damaged. */
export function readChat(lines: Iterable<string>): Chat | undefined {
  return orUndefined(() => {
    const { metadata, messages } = replay(entriesIn(lines));
    if (!metadata.sessionId) return undefined;
    const turns: UserMessage[] = [];
    for (const { type, content, displayContent, calls = [] } of messages) {
      const sent = type === 'user' ? textIn(content) : '';
      const typed = sent && (textIn(displayContent) || sent.split('\n--- Content from referenced files ---')[0]);
      if (typed) turns.push({ typed: typed.trim(), sent, reply: '', calls: [] });
      const turn = turns.at(-1);
      if (!turn || type !== 'gemini') continue;
      turn.reply = textIn(content).trim() || turn.reply;
      turn.calls.push(...calls);
    }
    return { isSubagent: metadata.kind === 'subagent', turns };
  });
}

/** Older CLIs write one indented object. Its messages are cut out by their indentation, so that it can be streamed too. */
function* entriesIn(lines: Iterable<string>): Generator<Entry> {
  let isIndented: boolean | undefined;
  let isTorn = false;
  let message: string[] = [];
  for (const untrimmed of lines) {
    const line = untrimmed.trimEnd();
    if (!line) continue;
    isIndented ??= line === '{';
    if (!isIndented) {
      // Only the last line may be torn: it is still being written.
      if (isTorn) throw new Error('damaged');
      const entry = orUndefined(() => JSON.parse(line));
      isTorn = entry === undefined;
      if (entry) yield entry;
    } else if (line === '    {' || message.length) {
      message.push(line);
      if (!/^ {4}\},?$/.test(line)) continue;
      yield JSON.parse(message.join('').replace(/,$/, ''));
      message = [];
    } else if (/^ {2}"(?:sessionId|kind)":/.test(line)) {
      yield { $set: JSON.parse(`{${line.replace(/,$/, '')}}`) };
    }
  }
}

/** Drops the bulk of a message, which is tool output and attached files, as soon as it is read. */
function slim(message: Message): Message {
  const { id, type, content, displayContent, toolCalls } = message;
  // A slice would keep the whole string alive.
  const cut = (text: string, limit: number) => structuredClone(shorten(text, limit));
  const calls = toolCalls?.map(({ name = '', args = {}, status, result }) => ({
    name,
    subject: cut(
      String(args.command ?? args.file_path ?? args.name ?? args.pattern ?? args.dir_path ?? ''),
      MAX_CALL_TEXT,
    ),
    output: cut(String(result?.[0]?.functionResponse?.response?.output ?? ''), MAX_CALL_TEXT),
    wasCancelled: status === 'cancelled',
  }));
  const [text, shown] = [content, displayContent].map((one) => one && cut(textIn(one), MAX_TEXT));
  const kept = { id, type, content: text, displayContent: shown, calls };
  return Object.fromEntries(Object.entries(kept).filter(([, value]) => value !== undefined));
}

function replay(entries: Iterable<Entry>): { metadata: Metadata; messages: Message[] } {
  const metadata: Metadata = {};
  let messages = new Map<unknown, Message>();
  const replaceAll = (list: Message[]) => {
    messages = new Map(list.map((message, at) => [message.id ?? at, message]));
  };
  for (const entry of entries) {
    const set = entry.$set ?? (entry.sessionId ? entry : undefined);
    if (set) {
      metadata.sessionId ??= set.sessionId;
      metadata.kind ??= set.kind;
      if (set.messages) replaceAll(set.messages.map(slim));
    } else if (entry.$patch) {
      const { updates = [], removeIds = [], orderIds } = entry.$patch;
      for (const update of updates)
        if (messages.has(update.id)) messages.set(update.id, { ...messages.get(update.id), ...slim(update) });
      for (const id of removeIds) messages.delete(id);
      if (orderIds) replaceAll([...orderIds.flatMap((id) => messages.get(id) ?? []), ...messages.values()]);
    } else if (entry.$rewindTo) {
      const at = [...messages.keys()].indexOf(entry.$rewindTo);
      if (at >= 0) replaceAll([...messages.values()].slice(0, at));
    } else if (entry.id) {
      messages.set(entry.id, slim(entry));
    }
  }
  return { metadata, messages: [...messages.values()] };
}

function textIn(content: Content): string {
  const parts = typeof content === 'string' ? [content] : (content ?? []).map(({ text }) => text ?? '');
  return parts.map((part) => part.replace(CONTEXT_BLOCK, '')).join('');
}

export function skillsActivatedIn({ calls }: UserMessage): string[] {
  return calls.flatMap(({ name, subject }) => (name === 'activate_skill' ? subject : []));
}
