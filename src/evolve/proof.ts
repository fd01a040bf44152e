import { unlessOutOfCalls } from '../agents/stops.ts';
import type { Task } from '../core/task.ts';
import { count } from '../core/text.ts';
import type { Brief } from '../datasets/brief.ts';
import { allTasks, type TaskSets } from '../datasets/split.ts';
import { generateTasks } from '../datasets/synthetic.ts';
import { type HoldoutResult, LOOKS, proveGain, proveNoLoss, SHRINK_LOOK } from '../gates/holdout.ts';
import { checkMustPass } from '../gates/must-pass.ts';
import type { Evaluator } from '../scoring/evaluator.ts';
import type { Session } from './session.ts';
import type { Ruling } from './verdict.ts';

/** Adds generated tasks where the test wants more distinct ones. They are written from the baseline, never the candidate. */
export async function fillHoldout(session: Session, sets: TaskSets, brief: () => Promise<Brief>): Promise<TaskSets> {
  const { goal, evalSource } = session.options;
  const have = sets.holdout.length;
  const isShort = goal === 'shrink' ? have < SHRINK_LOOK.minTasks : evalSource === 'synthetic';
  const missing = (goal === 'shrink' ? SHRINK_LOOK.pairs : Math.max(...LOOKS.map(({ pairs }) => pairs))) - have;
  if (!isShort || missing <= 0) return sets;

  session.emit({ type: 'stage', text: `Writing ${missing} more unseen tasks` });
  const topUps = Number(goal === 'shrink');
  const more =
    (await unlessOutOfCalls(generateTasks(await brief(), { count: missing, known: allTasks(sets), topUps }))) ?? [];
  if (evalSource !== 'synthetic')
    session.notice(
      `The holdout's ${count(have, 'task')} cannot rule out a loss, so ${more.length} generated ones were added.`,
    );
  return { ...sets, holdout: [...sets.holdout, ...more.map((task): Task => ({ ...task, split: 'holdout' }))] };
}

/** The one meeting of a run's candidate with the holdout, and then with the `must_pass` rows. */
export async function prove(
  session: Session,
  evaluator: Evaluator,
  text: string,
  sets: TaskSets,
): Promise<HoldoutResult & { rulings: Ruling[] }> {
  const { target, options, scheduler, emit } = session;
  const sides = { evaluate: evaluator.evaluate, before: target.text, after: text };
  const required = allTasks(sets).filter(({ mustPass }) => mustPass);
  const canAfford = (tasks: Task[]) => scheduler.remaining >= evaluator.cost(tasks) + evaluator.cost(required);
  const trials = { ...sides, tasks: sets.holdout, canAfford };
  const share = options.unattended?.share ?? 1;

  emit({ type: 'stage', text: 'Testing on the holdout' });
  const holdout = await (options.goal === 'shrink'
    ? proveNoLoss(trials, options.maxLoss, share)
    : proveGain(trials, options.minImprovement, share));
  if (!holdout.gate.passed || !required.length) return { ...holdout, rulings: [holdout] };
  emit({ type: 'stage', text: `Running ${count(required.length, 'must_pass row')}` });
  return { ...holdout, rulings: [holdout, await checkMustPass(sides, required)] };
}
