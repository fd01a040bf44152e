import type { Budget } from '../calls/budget.ts';
import { MeasureError } from '../core/errors.ts';
import { uniqueBy } from '../core/lists.ts';
import { seededRandom } from '../core/random.ts';
import { points } from '../core/text.ts';
import type { TrialRequest } from '../core/trial.ts';
import { requestsFor } from '../core/trial.ts';
import type { Candidate } from '../engines/candidate.ts';
import type { Search } from '../engines/engine.ts';
import { FIRST_LOOK } from '../engines/engine.ts';
import type { Proposer } from '../engines/proposer.ts';
import { valScore } from '../engines/validation.ts';
import type { GradedTrial } from '../grading/graded.ts';
import { meanScore, measured } from '../grading/graded.ts';
import { allTasks, sizesOf, splitTasks, type TaskSets } from '../tasks/split.ts';
import { generateTasks } from '../tasks/synthetic.ts';
import type { TaskWriter } from '../tasks/writer.ts';
import type { Evaluator } from './evaluator.ts';
import { engineFor, tooFewTasks } from './plan.ts';
import type { Findings } from './result.ts';
import type { RunContext } from './run.ts';

/** Above this score, a set leaves too little to gain. */
export const NEARLY_PERFECT = 0.9;

export function cached({ evaluate }: Evaluator, budget: Budget): Search['evaluate'] {
  const known = new Map<string, GradedTrial | undefined>();
  const keyOf = ({ text, task }: TrialRequest) => `${task.key}${text}`;
  return async (requests, { fresh } = {}) => {
    if (fresh) return evaluate(requests, budget);
    const unknown = uniqueBy(requests, keyOf).filter((request) => !known.has(keyOf(request)));
    for (const [at, trial] of (await evaluate(unknown, budget)).entries())
      known.set(keyOf(unknown[at] as TrialRequest), trial);
    return requests.map((request) => known.get(keyOf(request)));
  };
}

export type Trials = Pick<Search, 'evaluate' | 'cost' | 'remaining'>;

/** Scores the baseline on some train tasks. A generated set that it nearly passes is replaced, once, by a harder one. */
export async function firstLook(
  context: RunContext,
  evaluator: Trials,
  sets: TaskSets,
  writer: () => Promise<TaskWriter>,
): Promise<{ sets: TaskSets; score: number }> {
  const { target, options, emit } = context;
  const look = async ({ train }: TaskSets) =>
    measured(await evaluator.evaluate(requestsFor(target.text, train.slice(0, FIRST_LOOK))));
  emit({ type: 'stage', text: 'Measuring the baseline' });
  const trials = await look(sets);
  if (!trials.length)
    throw new MeasureError("None of the baseline's answers could be scored. The notes above say why.");
  const first = { sets, score: meanScore(trials) };
  const canAfford = evaluator.remaining() > 1 + evaluator.cost(sets.train.slice(0, FIRST_LOOK));
  if (options.goal === 'shrink' || options.evalSource !== 'synthetic' || first.score <= NEARLY_PERFECT || !canAfford)
    return first;

  emit({ type: 'stage', text: `The baseline scores ${points(first.score)}; asking for harder tasks` });
  const harderLike = trials.filter(({ passed }) => !passed).map(({ task }) => task);
  const order = { count: options.datasetSize, known: allTasks(sets), harderLike, topUps: 0 };
  const harder = splitTasks(await generateTasks(await writer(), order));
  const again = tooFewTasks(sizesOf(harder)) ? undefined : await look(harder);
  return again?.length ? { sets: harder, score: meanScore(again) } : first;
}

export interface Found {
  finalists: Candidate[];
  progress: Findings['progress'];
}

/** Lets the engine search until it is done or its calls are spent. */
export async function runSearch(
  context: RunContext,
  evaluator: Trials,
  proposer: Proposer,
  { train, val }: TaskSets,
): Promise<Found> {
  const { target, options, scheduler, emit } = context;
  const seed: Candidate = { text: target.text, reason: 'The file as it was', parents: [] };
  const { evaluate, cost, remaining } = evaluator;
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
      remaining,
    };
    for await (const { finalists, summary } of engineFor(options).search(search)) {
      found.finalists = finalists;
      if (seed.val) found.progress.push({ calls: scheduler.usage.calls, score: valScore(finalists[0] ?? seed) });
      emit({ type: 'stage', text: summary });
    }
  };
  emit({ type: 'stage', text: 'Searching' });
  await follow();
  if (seed.val) found.progress.unshift({ calls: startCalls, score: valScore(seed) });
  return found;
}
