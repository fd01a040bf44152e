import { rankBy, uniqueBy } from '../core/lists.ts';
import type { Task, Turn } from '../core/task.ts';
import { fingerprint, shorten } from '../core/text.ts';
import type { UserMessage } from '../gemini/chats.ts';
import { skillsActivatedIn } from '../gemini/chats.ts';
import { isCommandLine } from '../gemini/command-syntax.ts';
import type { Target } from '../targets/target.ts';
import { readRow } from '../tasks/rows.ts';
import type { StoredLesson } from './lesson-store.ts';
import { describeResponse, turnsOf, unlessSecret } from './own-chats.ts';

/** A replayed chat has at most this much before the request. Its oldest turns go first. */
const HISTORY = { characters: 12_000, message: 2000 };
const RESPONSE_ROOM = { calls: 6, output: 200, reply: 2000 };
const MAX_REQUEST = 8000;
const MOST_MOMENTS = 12;

/** Tasks that put the agent back where it went wrong: the request that the user then corrected, after the turns before it. */
export function momentTasks({ moments }: StoredLesson, rule: string, target: Target): Task[] {
  // After a chat's first moment, its history holds the correction.
  const firstOfEachChat = uniqueBy(
    rankBy(moments, ({ turn }) => -turn),
    ({ path }) => path,
  );
  return firstOfEachChat.slice(0, MOST_MOMENTS).flatMap(({ path, turn }) => {
    const earlier = (turnsOf(path) ?? []).slice(0, turn);
    const last = earlier.pop();
    const request = last && last.typed.length <= MAX_REQUEST && unlessSecret(last.typed);
    if (!request) return [];
    const input = target.taskIn
      ? target.taskIn({ request, skills: skillsActivatedIn(last) })
      : !isCommandLine(request) && request;
    const task = readRow({ task_input: input || undefined, history: trimmedHistory(earlier), rule }, 'session');
    return typeof task === 'string' ? [] : { ...task, chat: fingerprint(path) };
  });
}

function trimmedHistory(turns: UserMessage[]): Turn[] {
  const history: Turn[] = [];
  let room = HISTORY.characters;
  for (const turn of turns.toReversed()) {
    // The CLI leaves out a turn that starts like one of its commands.
    const said = shorten(unlessSecret(turn.typed) ?? '(left out)', HISTORY.message).replace(/^(?=[/?])/, '(typed) ');
    const answered = describeResponse(turn, RESPONSE_ROOM) || '(no reply)';
    room -= said.length + answered.length;
    if (room < 0) break;
    history.unshift({ role: 'user', content: said }, { role: 'assistant', content: answered });
  }
  return history;
}
