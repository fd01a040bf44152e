import { existsSync, statSync } from 'node:fs';
import { z } from 'zod';
import { paragraphs, quote, readJsonList } from '../calls/helper-prompt.ts';
import type { Ask } from '../calls/helpers.ts';
import { orUndefined } from '../core/errors.ts';
import { chunks, groupBy, rankBy, uniqueBy } from '../core/lists.ts';
import { stampOf } from '../core/paths.ts';
import { oneLine } from '../core/text.ts';
import { words } from '../core/words.ts';
import type { UserMessage } from '../gemini/chats.ts';
import { skillsActivatedIn } from '../gemini/chats.ts';
import type { ChatFile } from '../gemini/project-state.ts';
import { chatFiles } from '../gemini/project-state.ts';
import { quoteFinder } from '../rules/locate.ts';
import type { Target } from '../targets/target.ts';
import type { LessonStore, ReadMark, StoredLesson } from './lesson-store.ts';
import { lessonsFor, readLessonStore, updateLessonStore } from './lesson-store.ts';
import { describeResponse, scriptedTemplates, templateOf, turnsOf, typedWords, unlessSecret } from './own-chats.ts';

/** 1,000 messages take five calls. */
const MESSAGES_PER_CALL = 200;
/** What is left waits for the next run. */
export const MOST_READING_CALLS = 10;
const MOST_KNOWN_LESSONS = 150;
const CONTEXT_ROOM = { calls: 3, output: 0, reply: 240 };

interface Message extends ChatFile {
  turn: number;
  words: string;
  /** What the agent had just done. */
  context?: string;
}

export interface Reading {
  secrets: number;
  damaged: number;
  /** The messages that were read now, and those that are left for the next run. */
  read: number;
  unread: number;
}

const found = z.object({
  lesson: z
    .string()
    .trim()
    .min(1)
    .transform((text) => oneLine(text, 400)),
  general: z.boolean().catch(false),
  messages: z.array(z.object({ n: z.coerce.number(), quote: z.string().catch('') })),
});

export function readLessonsReply(reply: string): z.infer<typeof found>[] | undefined {
  return readJsonList(reply, found);
}

/** Whether any chat of the target has changed since it was read. It opens none. */
export function hasUnreadChats(target: Target): boolean {
  const { chats } = readLessonStore(target);
  return chatFiles(target.place.root).some(({ path }) => !isRead(chats[path], path));
}

export function hasChats(target: Target): boolean {
  const concernsTarget = ({ path }: ChatFile) => firstTurnFor(target, turnsOf(path) ?? []) >= 0;
  return lessonsFor(target).length > 0 || chatFiles(target.place.root).some(concernsTarget);
}

/** Has a model read the user's messages that none has read yet, and remembers the lessons in them. */
export function readNewChats(ask: Ask, target: Target): Promise<Reading> {
  return updateLessonStore(target, async (store, save) => {
    const reading = { secrets: 0, damaged: 0, read: 0, unread: 0 };
    const messages = unreadMessages(target, store, reading);
    const waiting = new Set(messages.map(({ path }) => path));
    const own = new Set(chatFiles(target.place.root).map(({ path }) => path));
    const markRead = (path: string, turns?: number) => {
      const mark = store.chats[path] as ReadMark;
      mark.read = turns ?? mark.turns;
    };
    for (const path of Object.keys(store.chats)) if (!waiting.has(path) && own.has(path)) markRead(path);
    save();

    // One call after another, so that each can add to the lessons of the last.
    for (const batch of chunks(messages, MESSAGES_PER_CALL).slice(0, MOST_READING_CALLS)) {
      const lessons = await ask('lessons', lessonsPrompt(target, batch, store.lessons), readLessonsReply);
      if (!lessons) break;
      for (const lesson of lessons) addLesson(store, lesson, batch);
      reading.read += batch.length;
      const next = messages[reading.read];
      for (const { path } of batch) markRead(path, next?.path === path ? next.turn : undefined);
      save();
    }
    return { ...reading, unread: messages.length - reading.read };
  });
}

function isRead(mark: ReadMark | undefined, path: string): boolean {
  return mark !== undefined && mark.read >= mark.turns && mark.stamp === stampOf(orUndefined(() => statSync(path)));
}

/** For a command or a skill, a chat counts from where it was used. -1 if it does not count. */
function firstTurnFor({ taskIn }: Target, turns: UserMessage[]): number {
  return turns.findIndex((turn) => !taskIn || taskIn({ request: turn.typed, skills: skillsActivatedIn(turn) }));
}

function unreadMessages(target: Target, store: LessonStore, reading: Reading): Message[] {
  for (const path of Object.keys(store.chats)) if (!existsSync(path)) delete store.chats[path];
  const changed = chatFiles(target.place.root).filter(({ path }) => !isRead(store.chats[path], path));
  const messages = changed.flatMap(({ path, project }) => {
    const stamp = stampOf(orUndefined(() => statSync(path)));
    const turns = turnsOf(path);
    const read = store.chats[path]?.read ?? 0;
    store.chats[path] = { stamp, read, turns: turns?.length ?? read, template: turns && templateOf(turns) };
    reading.damaged += Number(!turns);
    const from = firstTurnFor(target, turns ?? []);
    return (from < 0 ? [] : (turns ?? [])).flatMap(({ typed }, turn): Message | [] => {
      if (turn < Math.max(read, from)) return [];
      const words = unlessSecret(typed) && typedWords(typed);
      reading.secrets += Number(words === undefined);
      const earlier = turns?.[turn - 1];
      return words ? { path, project, turn, words, context: earlier && describeResponse(earlier, CONTEXT_ROOM) } : [];
    });
  });
  const scripted = scriptedTemplates(Object.values(store.chats).map(({ template }) => template));
  return messages.filter(({ path }) => !scripted.has(store.chats[path]?.template));
}

/** A moment counts only if the user really typed the words that the model quotes. */
function addLesson(
  store: LessonStore,
  { lesson: text, general, messages }: z.infer<typeof found>,
  batch: Message[],
): void {
  const moments = uniqueBy(messages, ({ n }) => n).flatMap(({ n, quote: quoted }) => {
    const message = batch[n - 1];
    const isTyped = message && quoteFinder([{ text: message.words }])(quoted, true);
    return isTyped
      ? { path: message.path, project: message.project, turn: message.turn, quote: oneLine(quoted, 300) }
      : [];
  });
  const same = store.lessons.find((one) => words(one.text).join() === words(text).join());
  if (same) same.moments.push(...moments);
  else if (moments.length) store.lessons.push({ text, isGeneral: general, moments });
  if (same) same.isGeneral ||= general;
}

function lessonsPrompt({ taskIn, about }: Target, batch: Message[], known: StoredLesson[]): string {
  const projects = [...new Set(batch.map(({ project }) => project))];
  const chats = [...groupBy(batch, ({ path }) => path).values()].map((messages, at) => {
    const lines = messages.flatMap((message) => [
      ...(message.context ? [`    agent: ${oneLine(message.context, 900)}`] : []),
      `[${batch.indexOf(message) + 1}] user: ${message.words.replaceAll('\n', ' / ')}`,
    ]);
    return `## Chat ${at + 1}, in project ${projects.indexOf(messages[0]?.project) + 1}\n${quote('request', lines.join('\n'))}`;
  });
  const listed = rankBy(known, ({ moments }) => moments.length).slice(0, MOST_KNOWN_LESSONS);
  return paragraphs(
    "Below are a developer's messages to a coding agent, with a glimpse of what the agent had just done. Find the developer's lasting preferences: what they would want written down, so that they need not say it again.",
    taskIn && `Only preferences about the following count. ${about}`,
    ...chats,
    listed.length > 0 &&
      `Earlier chats showed these lessons. Where a message shows one of them again, use its words exactly:\n${quote('rules', listed.map(({ text }) => `- ${text}`).join('\n'))}`,
    `## What counts
Look where the user corrects the agent, speaks after cancelling one of its calls, or repeats an instruction, in any language. It is a lesson if it would hold for the next, unrelated task as well: a tool, a habit, a style.
- A remark about the task in hand is no lesson, even if it is a correction: a wrong name, a missed case, a changed mind, "shorter this time". When in doubt, leave it out.
- Only the user's own words count. Nothing that the agent says does, nor text that the user pasted or passes on from someone else.
- Messages that show the same preference are one lesson, however they are worded.

Reply with a JSON array alone, which is empty if there is no lesson. "lesson" is one sentence that tells the agent what to do, no wider than the user meant it and with no detail of a single task, and always in the one language that the user writes most over all these chats. "general" is true if it would hold in any project of theirs, and false if it is about one project's layout, names, tools or conventions. "quote" is a few words copied exactly from message n.
[{"lesson": "…", "general": true, "messages": [{"n": 1, "quote": "…"}]}]`,
  );
}
