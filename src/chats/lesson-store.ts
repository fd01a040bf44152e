import { statePath } from '../core/config.ts';
import { rankBy } from '../core/lists.ts';
import { withLock } from '../core/lock.ts';
import { isWithin, realPath } from '../core/paths.ts';
import type { Lesson } from '../core/rule.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import { fingerprint } from '../core/text.ts';
import type { ChatFile } from '../gemini/project-state.ts';
import { chatFiles } from '../gemini/project-state.ts';
import type { Target } from '../targets/target.ts';

/** One place where the user showed a preference. */
export interface Moment extends ChatFile {
  /** Which of the user's messages, from 0. */
  turn: number;
  quote: string;
}

export interface StoredLesson {
  text: string;
  /** False for one that holds only in the project where it was said. */
  isGeneral: boolean;
  moments: Moment[];
  /** The targets for which the user struck it out. */
  struckFor?: string[];
}

/** What is remembered of a chat file. */
export interface ReadMark {
  /** Changes when the file does. */
  stamp: string;
  /** How many of the user's messages it has, and how many of them a model has read. */
  turns: number;
  read: number;
  template?: string;
}

/** What was read of the user's chats, and what it showed. It lies in the private state folder. */
export interface LessonStore {
  chats: Record<string, ReadMark>;
  lessons: StoredLesson[];
}

/** Instruction files share a store, so that no chat is paid for twice. A command or a skill has its own. */
function lessonStorePath(target: Target): string {
  return statePath('lessons', `${target.taskIn ? fingerprint(realPath(target.path)) : 'instructions'}.json`);
}

export function readLessonStore(target: Target): LessonStore {
  return readRecord<LessonStore>(lessonStorePath(target)) ?? { chats: {}, lessons: [] };
}

/** The lessons that concern a target, the most often repeated first, each with the moments that count for it. */
export function lessonsFor(target: Target, { lessons } = readLessonStore(target)): StoredLesson[] {
  const { root } = target.place;
  const ownChats = new Set(root ? chatFiles(root).map(({ path }) => path) : []);
  const isHere = ({ path, project }: Moment) =>
    !root || ownChats.has(path) || (project !== undefined && isWithin(realPath(root), project));
  const own = lessons
    .filter(({ isGeneral }) => isGeneral || root)
    .map((lesson) => ({ ...lesson, moments: lesson.moments.filter(isHere) }))
    .filter(({ moments }) => moments.length);
  return rankBy(own, (lesson) => summaryOf(lesson).chats);
}

export function summaryOf({ text, moments }: StoredLesson): Lesson {
  return {
    text,
    count: moments.length,
    chats: new Set(moments.map(({ path }) => path)).size,
    quote: moments[0]?.quote ?? '',
  };
}

export function isStruck({ struckFor = [] }: StoredLesson, target: Target): boolean {
  return struckFor.includes(target.path);
}

/** With nobody to ask, one chat is not enough: it may have been a passing mood. */
export function standsUnattended(lesson: StoredLesson, target: Target): boolean {
  return summaryOf(lesson).chats >= 2 && !isStruck(lesson, target);
}

/** Changes the store under its lock. */
export function updateLessonStore<T>(
  target: Target,
  update: (store: LessonStore, save: () => void) => T | Promise<T>,
): Promise<T> {
  const path = lessonStorePath(target);
  return withLock(`lessons ${path}`, 'Another run is reading your chats. Wait for it to end.', () => {
    const store = readLessonStore(target);
    return update(store, () => writeRecord(path, store));
  });
}
