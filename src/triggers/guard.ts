import { historyOf, stateIn } from '../apply/apply.ts';
import { usersText } from '../apply/history.ts';
import { lessonsFor, standsUnattended } from '../chats/lesson-store.ts';
import { hasUnreadChats } from '../chats/read-chats.ts';
import { realPath } from '../core/paths.ts';
import { byteSize, DAY_MS, sha256 } from '../core/text.ts';
import { inputsOf } from '../jobs/earlier-run.ts';
import type { Options } from '../jobs/options.ts';
import { lessonMark } from '../jobs/prepare/lessons.ts';
import { storedOptions } from '../jobs/run.ts';
import { hasFolder, listRuns, type Run, reloadRun } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';

/** Trying again and again would defeat the gate, so one text gets this many tries, which share its 5%. */
const TRIES = 3;
/** A schedule as long as the cooldown must not miss every other turn by a few seconds. */
const COOLDOWN_SLACK = 0.98;
const HELD_FOR_DAYS = 30;

export type Decision = { skip: string } | { options: Options; resume?: Run; about: string };

interface Rules {
  cooldownSeconds: number;
  /** The trigger was set off by a change to the file, which may have been our own. */
  becauseItChanged: boolean;
}

function didNothing(end: Run['end']): boolean {
  return end?.outcome === 'dry run' || end?.outcome === 'no new lesson';
}

/** When a target last had an unattended run; 0 if never. */
export function lastRunAt(path: string): number {
  return Math.max(
    0,
    ...listRuns(path).flatMap(({ unattended, activeAt, end }) => (unattended && !didNothing(end) ? activeAt : [])),
  );
}

/** Decides from a target's past runs and applies what an unattended trigger may do with it now. */
export function decide(target: Target, options: Options, { cooldownSeconds, becauseItChanged }: Rules): Decision {
  const hash = sha256(target.file.bytes);
  const history = historyOf(realPath(target.path));
  const lastWrite = history.slice(-1).find(({ afterHash }) => afterHash === hash);
  if (becauseItChanged && lastWrite) return { skip: 'gemini-evolve wrote this text itself' };

  const runs = listRuns(target.path).filter(({ job, end }) => job === 'evolve' && !didNothing(end));
  const isRolledBack = (run?: Run) => run !== undefined && stateIn(history, run) === 'rolled back';
  if (lastWrite?.kind === 'rollback' && isRolledBack(runs.find((run) => !run.unattended || isRolledBack(run))))
    return { skip: 'you rolled back its last rewrite; an edit or a manual evolve starts afresh' };
  const latest = runs[0]?.baselineHash === hash && hasFolder(runs[0]) ? reloadRun(runs[0]) : undefined;
  if (latest?.end?.outcome === 'accepted' && stateIn(history, latest) === 'no') {
    return { skip: `an accepted result waits for "gemini-evolve apply ${latest.id}"` };
  }
  if (latest?.unattended && !latest.end) {
    const stored = storedOptions(latest);
    // Each trigger runs only the agent, and takes only the risks, that it was installed with.
    const risks = ({ agentCommand, allowEdits, allowTools, dryRun }: Options) =>
      JSON.stringify([agentCommand, allowEdits, allowTools, dryRun]);
    const { apply, concurrency, timeoutSeconds } = options;
    if (risks(stored) === risks(options))
      return {
        options: { ...stored, apply, concurrency, timeoutSeconds },
        resume: latest,
        about: `resuming ${latest.id}`,
      };
  }

  const held =
    latest?.end?.outcome === 'unchanged' &&
    latest.inputs === inputsOf(target, options) &&
    options.goal === 'improve' &&
    options.evalSource !== 'session';
  if (held && Date.now() < latest.startedAt + HELD_FOR_DAYS * DAY_MS)
    return {
      skip: `its rules all held, and neither it, its tasks nor the model have changed in under ${HELD_FOR_DAYS} days`,
    };

  const user = usersText(history, { hash, size: byteSize(target.file.text) });
  const streak = runs.findIndex(({ unattended, userHash }) => !unattended || userHash !== user.hash);
  // A run that found nothing to mend used up none of the 5%.
  const tries = runs.slice(0, streak < 0 ? undefined : streak).filter(({ end }) => end?.outcome !== 'unchanged').length;
  // With chats, each lesson gets one try, and another when the user has to repeat it.
  const knownLessons = options.evalSource === 'session' ? runs.flatMap(({ end }) => end?.lessons ?? []) : undefined;
  if (knownLessons && !hasNewLessonOrChat(target, knownLessons)) return { skip: 'there is no new chat to read' };
  if (tries >= TRIES && !knownLessons)
    return { skip: `its ${TRIES} unattended tries are used; an edit or a manual evolve starts afresh` };
  const readyAt = lastRunAt(target.path) + cooldownSeconds * 1000 * COOLDOWN_SLACK;
  if (Date.now() < readyAt) return { skip: `cooling down until ${new Date(readyAt).toISOString().slice(0, 16)}Z` };
  const unattended = { userHash: user.hash, growthBase: user.size, share: 1 / TRIES, knownLessons };
  return {
    options: { ...options, unattended },
    about: knownLessons ? 'looking for new lessons' : `starting try ${tries + 1} of ${TRIES}`,
  };
}

function hasNewLessonOrChat(target: Target, known: string[]): boolean {
  return (
    hasUnreadChats(target) ||
    lessonsFor(target).some((lesson) => standsUnattended(lesson, target) && !known.includes(lessonMark(lesson)))
  );
}
