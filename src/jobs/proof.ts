import type { Task } from '../core/task.ts';
import { count } from '../core/text.ts';
import { type HoldoutResult, LOOKS, proveGain, proveNoLoss, SHRINK_LOOK } from '../gates/holdout.ts';
import { checkMustPass } from '../gates/must-pass.ts';
import { allTasks, type TaskSets } from '../tasks/split.ts';
import { generateTasks } from '../tasks/synthetic.ts';
import type { TaskWriter } from '../tasks/writer.ts';
import type { Evaluator } from './evaluator.ts';
import type { RunContext } from './run.ts';
import type { Ruling } from './verdict.ts';

/** Adds generated tasks where the test wants more distinct ones. They are written from the baseline, never the candidate. */
export async function fillHoldout(
  context: RunContext,
  sets: TaskSets,
  writer: () => Promise<TaskWriter>,
): Promise<TaskSets> {
  const { goal, evalSource } = context.options;
  const have = sets.holdout.length;
  const isShort = goal === 'shrink' ? have < SHRINK_LOOK.minTasks : evalSource === 'synthetic';
  const missing = (goal === 'shrink' ? SHRINK_LOOK.pairs : Math.max(...LOOKS.map(({ pairs }) => pairs))) - have;
  if (!isShort || missing <= 0) return sets;

  context.emit({ type: 'stage', text: `Writing ${missing} more unseen tasks` });
  const topUps = Number(goal === 'shrink');
  const more = await generateTasks(await writer(), { count: missing, known: allTasks(sets), topUps });
  if (evalSource !== 'synthetic')
    context.notice(
      `The holdout's ${count(have, 'task')} cannot rule out a loss, so ${more.length} generated ones were added.`,
    );
  return { ...sets, holdout: [...sets.holdout, ...more.map((task): Task => ({ ...task, split: 'holdout' }))] };
}

/** The one meeting of a run's candidate with the holdout, and then with the `must_pass` rows. */
export async function prove(
  context: RunContext,
  evaluator: Evaluator,
  text: string,
  sets: TaskSets,
): Promise<HoldoutResult & { rulings: Ruling[] }> {
  const { target, options, budget, emit } = context;
  const sides = { evaluate: evaluator.evaluate, budget, before: target.text, after: text };
  const required = allTasks(sets).filter(({ mustPass }) => mustPass);
  const canAfford = (tasks: Task[]) => budget.allows(evaluator.cost(tasks) + evaluator.cost(required));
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
