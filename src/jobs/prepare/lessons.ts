import type { StoredLesson } from '../../chats/lesson-store.ts';
import { isStruck, lessonsFor, standsUnattended, summaryOf, updateLessonStore } from '../../chats/lesson-store.ts';
import { readNewChats } from '../../chats/read-chats.ts';
import type { Lesson } from '../../core/rule.ts';
import { count, fingerprint } from '../../core/text.ts';
import type { RunContext } from '../run.ts';

/** More than this would crowd out the file's own rules, and the calls. */
const MOST_LESSONS = 8;

export interface Lessons {
  /** Those that this run works on. */
  chosen: StoredLesson[];
  /** The others, each with the reason. */
  passedOver: { lesson: Lesson; reason: string }[];
}

export const NO_LESSONS: Lessons = { chosen: [], passedOver: [] };

/** Reads the new chats, and lets the user, if they are there, strike lessons out before anything is spent on them. */
export function learnLessons(context: RunContext): Promise<Lessons> {
  const { target, options, journal, emit, notice, chooseLessons } = context;
  return journal.remember('lessons', async () => {
    emit({ type: 'stage', text: 'Reading your chats' });
    const { secrets, damaged, unread } = await readNewChats(context.askWithin(context.budget), target);
    if (secrets) notice(`Dropped ${count(secrets, 'message')} that looked like holding a secret.`);
    if (damaged) notice(`Skipped ${count(damaged, 'damaged chat file')}.`);
    if (unread) notice(`${count(unread, 'older message')} are left for the next run to read.`);

    const all = lessonsFor(target);
    const wanted =
      all.length && chooseLessons && !options.dryRun
        ? await askUser(all, context)
        : all.filter((lesson) => standsUnattended(lesson, target));
    const chosen = wanted.slice(0, MOST_LESSONS);
    const reasonFor = (lesson: StoredLesson) => {
      if (wanted.includes(lesson)) return `a run takes ${MOST_LESSONS} lessons`;
      return isStruck(lesson, target) || (chooseLessons && !options.dryRun)
        ? 'you struck it out'
        : 'one chat is enough only if you confirm it on a terminal';
    };
    const passedOver = all
      .filter((lesson) => !chosen.includes(lesson))
      .map((lesson) => ({ lesson: summaryOf(lesson), reason: reasonFor(lesson) }));
    return { chosen, passedOver };
  });
}

async function askUser(all: StoredLesson[], { target, chooseLessons }: RunContext): Promise<StoredLesson[]> {
  const keeps =
    (await chooseLessons?.(all.map((lesson) => ({ ...summaryOf(lesson), isTicked: !isStruck(lesson, target) })))) ?? [];
  await updateLessonStore(target, (store, save) => {
    for (const lesson of store.lessons.filter(({ text }) => all.some((one) => one.text === text))) {
      const others = (lesson.struckFor ?? []).filter((path) => path !== target.path);
      lesson.struckFor = keeps.includes(lesson.text) ? others : [...others, target.path];
    }
    save();
  });
  return all.filter(({ text }) => keeps.includes(text));
}

/** Names a lesson as it stands now. When the user has to say it in another chat, it is worth another run. */
export function lessonMark(lesson: StoredLesson): string {
  return fingerprint([lesson.text, summaryOf(lesson).chats]);
}
