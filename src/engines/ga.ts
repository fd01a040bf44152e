import { numbered, quote } from '../calls/helper-prompt.ts';
import { settleAll } from '../core/errors.ts';
import { cycle, mean, rankBy, uniqueBy } from '../core/lists.ts';
import { textsOf } from '../core/rule.ts';
import { byteSize, points } from '../core/text.ts';
import { requestsFor } from '../core/trial.ts';
import type { GradedTrial } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { pickTasks, taskPool } from '../rules/pick.ts';
import type { Change, Engine, Search, SearchResult } from './engine.ts';
import { changeOf, mendableRules } from './engine.ts';
import type { RewriteOrder } from './rewrite-prompt.ts';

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
/** Every contender meets the same tasks of the broken rules: this many of each, and no more than that in all. */
const TASKS = { ofARule: 4, most: 12 };
const CLEAR_GAIN = 0.4;
const CROSSOVER =
  'The second text is another version of the first. Combine them: keep every rule of either, once, in whichever wording is the more exact.';

interface Contender {
  text: string;
  /** How it came from the original, oldest first. */
  changes: Change[];
  trials: GradedTrial[];
}

/** A tournament: each generation, the parent meets its mutations on tasks of the broken rules. */
export const ga: Engine = {
  name: 'ga',
  mostCalls: ({ generations, population }, cost) =>
    cost(TASKS.most) + generations * (population + cost(population * TASKS.most) + 1 + cost(TASKS.most)),
  search: tournament,
};

async function tournament(search: Search): Promise<SearchResult> {
  const { original, surveyed, random, options, evaluator, budget } = search;
  const broken = textsOf(mendableRules(search.rules, surveyed));
  const tasks = pickTasks(
    new Map(broken.map((rule) => [rule, TASKS.ofARule])),
    taskPool(search.tasks, surveyed),
    [],
    TASKS.most,
  );
  const tallies = ({ trials }: Contender) => broken.map((rule) => tally(rule, trials, surveyed));
  const fitness = (contender: Contender) => mean(tallies(contender).map(({ score }) => score));
  const tried: Change[] = [];

  const breed = async (parent: Contender, orders: Omit<RewriteOrder, 'text' | 'room'>[]): Promise<Contender[]> => {
    const room = search.allowance - byteSize(parent.text);
    const rewrites = await settleAll(orders.map((order) => search.propose({ ...order, text: parent.text, room })));
    const children = uniqueBy(
      rewrites.filter((one) => one !== undefined),
      ({ text }) => text,
    ).flatMap((rewrite) => {
      const change = changeOf(broken, parent.text, rewrite, search.objection(rewrite.text));
      if (change.leftOut) tried.push(change);
      return change.leftOut ? [] : { text: rewrite.text, changes: [...parent.changes, change] };
    });
    const trials = measured(
      await evaluator.evaluate(
        children.flatMap(({ text }) => requestsFor({ text }, tasks)),
        budget,
      ),
    );
    return children.map((child) => ({ ...child, trials: trials.filter(({ text }) => text === child.text) }));
  };

  // The survey chose these rules for failing, so the original gets fresh trials like any other.
  const seed = {
    text: original,
    changes: [],
    trials: measured(await evaluator.evaluate(requestsFor({ text: original }, tasks), budget)),
  };
  const all: Contender[] = [seed];
  let parent: Contender = seed;
  let steps = 0;
  for (; steps < options.generations; steps++) {
    const failures = tallies(parent === seed ? { ...seed, trials: surveyed } : parent).flatMap((one) => one.failures);
    const childCost = 1 + evaluator.cost(tasks);
    if (!failures.length || !budget.allows(childCost)) break;
    const strategies = cycle(
      random.shuffled(STRATEGIES),
      Math.min(options.population, Math.floor(budget.left / childCost)),
    );
    const mutations = strategies.map(([name, aim]) => ({
      role: 'mutate' as const,
      aim: `Strategy: ${name}. ${aim} Apply it above all to what caused the failures. The owner wants these rules kept:\n${quote('rules', numbered(broken))}`,
      failures: random.shuffled(failures),
    }));
    const field = rankBy([parent, ...(await breed(parent, mutations))], fitness);
    const [first = parent, second] = field;
    if (random.next() < CROSSOVER_RATE && second && budget.left >= childCost)
      field.push(...(await breed(first, [{ role: 'crossover', aim: CROSSOVER, other: second.text, wholeText: true }])));
    all.push(...field);
    parent = rankBy(field, fitness)[0] ?? parent;
    search.onProgress(
      `Generation ${steps + 1} of ${options.generations}: the broken rules score ${points(fitness(parent))}, from ${points(fitness(seed))}`,
    );
  }

  const better = rankBy([...new Set(all)], fitness).filter((one) => fitness(one) > fitness(seed));
  const losers = better.length ? [] : all.flatMap(({ changes }) => changes.slice(-1));
  // A rule that is only called mended would fail the proof as often as not.
  const mendedBy = ({ trials }: Contender) => {
    const gainOf = (rule: string) =>
      tally(rule, trials, surveyed).score - tally(rule, [...surveyed, ...seed.trials]).score;
    const clear = broken.filter((rule) => gainOf(rule) >= CLEAR_GAIN && !isBroken(tally(rule, trials, surveyed)));
    return clear.length ? clear : rankBy(broken, gainOf).slice(0, 1);
  };
  return {
    finalists: better.map((one) => ({
      text: one.text,
      changes: one.changes,
      mended: mendedBy(one),
    })),
    tried: [...tried, ...[...new Set(losers)].map((change) => ({ ...change, leftOut: 'the agent did no better' }))],
    steps,
  };
}
