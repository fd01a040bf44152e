import { cycle, rankBy, uniqueBy } from '../core/lists.ts';
import { requestsFor } from '../core/trial.ts';
import { measured } from '../grading/graded.ts';
import type { Candidate } from './candidate.ts';
import { crossOver } from './crossover.ts';
import { type Engine, FIRST_LOOK, type Search, type Standing } from './engine.ts';
import { failuresIn } from './rewrite-prompt.ts';
import { describeBest, validate, valScore } from './validation.ts';

const STRATEGIES = Object.entries({
  clarity: 'Reword whatever is vague or can be read two ways, so that the agent knows exactly what to do.',
  restructure: 'Regroup the rules so that related ones stand together and each is easy to find.',
  condense: 'Say the same in fewer words: merge repeats and cut filler, so that the rules stand out.',
  expand_edge_cases: 'Say what to do in the cases that the rules leave open.',
  add_examples: 'Add a short example of your own to the rules that are most often missed.',
  reorder_priority: 'Put the rules that matter most, or are most often missed, first.',
  sharpen_constraints: 'Turn soft wishes into firm, checkable rules.',
});
const CROSSOVER_RATE = 0.3;
const MOST_VAL_TASKS = 12;
const TRAIN_BATCH = 8;

/** A tournament: each generation, the parent meets its mutations on the val tasks. */
export const ga: Engine = {
  name: 'ga',
  leastCalls: ({ val, cost }) => 1 + cost(2 * Math.min(val, MOST_VAL_TASKS)),
  mostCalls({ train, val, cost }, { generations, population }) {
    const tasks = Math.min(val, MOST_VAL_TASKS);
    const generation = population + cost(population * tasks) + 1 + cost(tasks);
    return cost(tasks) + generations * generation + (generations - 1) * cost(Math.min(train, TRAIN_BATCH));
  },
  search: tournament,
};

async function* tournament(search: Search): AsyncIterable<Standing> {
  const { seed, train, random, options, proposer, cost, remaining } = search;
  const val = search.val.slice(0, MOST_VAL_TASKS);
  const seen: Candidate[] = [];
  let parent = seed;
  let batch = train.slice(0, FIRST_LOOK);
  for (let generation = 1; generation <= options.generations; generation++) {
    const failures = failuresIn(measured(await search.evaluate(requestsFor(parent.text, batch))));
    const room = Math.floor((remaining() - (parent.val ? 0 : cost(val))) / (1 + cost(val)));
    if (room < 1 || (!failures.length && parent.val?.every(({ passed }) => passed))) return;

    const strategies = cycle(random.shuffled(STRATEGIES), Math.min(options.population, room));
    const proposals = strategies.map(([name, aim]) => ({
      role: 'mutate' as const,
      parent,
      label: name,
      aim: `Strategy: ${name}. ${aim}${failures.length ? ' Apply it above all to what caused the failures.' : ''}`,
      failures: random.shuffled(failures),
    }));
    const children = (await proposer.propose(proposals)).filter((child) => child !== undefined);
    const wantsCrossover = random.next() < CROSSOVER_RATE;
    await validate(search, [parent, ...children], val);

    const [first, second] = rankBy([parent, ...children], valScore);
    const crossed =
      wantsCrossover && first && second && remaining() > cost(val) && (await crossOver(search, first, second));
    if (crossed) await validate(search, [crossed], val);
    const field = [parent, ...children, ...(crossed ? [crossed] : [])];
    const winner = rankBy(field, valScore)[0] ?? parent;
    if (winner !== parent) batch = random.shuffled(train).slice(0, TRAIN_BATCH);
    parent = winner;

    seen.push(...field.filter((candidate) => valScore(candidate) > valScore(seed)));
    const finalists = uniqueBy(rankBy(seen, valScore), ({ text }) => text);
    yield {
      finalists,
      summary: `Generation ${generation} of ${options.generations}: ${describeBest(seed, finalists[0])}`,
    };
  }
}
