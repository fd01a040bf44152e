import { unlessOutOfCalls } from '../agents/stops.ts';
import { MeasureError } from '../core/errors.ts';
import { seededRandom } from '../core/random.ts';
import { points } from '../core/text.ts';
import type { Brief } from '../datasets/brief.ts';
import { allTasks, sizesOf, splitTasks, type TaskSets } from '../datasets/split.ts';
import { generateTasks } from '../datasets/synthetic.ts';
import { type Candidate, FIRST_LOOK } from '../engines/engine.ts';
import type { Proposer } from '../engines/proposer.ts';
import { valScore } from '../engines/validation.ts';
import type { Evaluator } from '../scoring/evaluator.ts';
import { attemptsOf, meanScore, measured } from '../scoring/trial.ts';
import { engineFor, tooFewTasks } from './plan.ts';
import type { Findings } from './result.ts';
import type { Session } from './session.ts';

/** Above this score, a set leaves too little to gain. */
export const NEARLY_PERFECT = 0.9;

/** Scores the baseline on some train tasks. A generated set that it nearly passes is replaced, once, by a harder one. */
export async function firstLook(
  session: Session,
  evaluator: Evaluator,
  sets: TaskSets,
  brief: () => Promise<Brief>,
): Promise<{ sets: TaskSets; score: number }> {
  const { target, options, scheduler, emit } = session;
  const look = async ({ train }: TaskSets) =>
    measured(await evaluator.evaluate(attemptsOf(target.text, train.slice(0, FIRST_LOOK))));
  emit({ type: 'stage', text: 'Measuring the baseline' });
  const trials = await look(sets);
  if (!trials.length)
    throw new MeasureError("None of the baseline's answers could be scored. The notes above say why.");
  const first = { sets, score: meanScore(trials) };
  const canAfford = scheduler.remaining > 1 + evaluator.cost(sets.train.slice(0, FIRST_LOOK));
  if (options.goal === 'shrink' || options.evalSource !== 'synthetic' || first.score <= NEARLY_PERFECT || !canAfford)
    return first;

  emit({ type: 'stage', text: `The baseline scores ${points(first.score)}; asking for harder tasks` });
  const harderLike = trials.filter(({ passed }) => !passed).map(({ task }) => task);
  const order = { count: options.datasetSize, known: allTasks(sets), harderLike, topUps: 0 };
  const harder = splitTasks((await unlessOutOfCalls(generateTasks(await brief(), order))) ?? []);
  const again = tooFewTasks(sizesOf(harder)) ? undefined : await unlessOutOfCalls(look(harder));
  return again ? { sets: harder, score: meanScore(again) } : first;
}

export interface Found {
  finalists: Candidate[];
  progress: Findings['progress'];
}

/** Lets the engine search until it is done or its calls are spent. */
export async function runSearch(
  session: Session,
  evaluator: Evaluator,
  proposer: Proposer,
  { train, val }: TaskSets,
): Promise<Found> {
  const { target, options, scheduler, emit } = session;
  const seed: Candidate = { text: target.text, reason: 'The file as it was', parents: [] };
  const { evaluate, cost } = evaluator;
  const startCalls = scheduler.usage.calls;
  const found: Found = { finalists: [], progress: [] };
  const follow = async () => {
    const search = {
      seed,
      train,
      val,
      proposer,
      evaluate,
      cost,
      options,
      random: seededRandom(options.seed),
      remaining: () => scheduler.remaining,
    };
    for await (const { finalists, summary } of engineFor(options).search(search)) {
      found.finalists = finalists;
      if (seed.val) found.progress.push({ calls: scheduler.usage.calls, score: valScore(finalists[0] ?? seed) });
      emit({ type: 'stage', text: summary });
    }
  };
  emit({ type: 'stage', text: 'Searching' });
  await unlessOutOfCalls(follow());
  if (seed.val) found.progress.unshift({ calls: startCalls, score: valScore(seed) });
  return found;
}
