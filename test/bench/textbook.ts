import { rankBy } from '../../src/core/lists.ts';
import { requestsFor } from '../../src/core/trial.ts';
import { ENGINES } from '../../src/engines/registry.ts';
import { failuresIn } from '../../src/engines/rewrite-prompt.ts';
import { validate, valScore } from '../../src/engines/validation.ts';
import { meanScore, measured } from '../../src/grading/graded.ts';

const MINIBATCH = 3;

/** GEPA as the paper has it: one child at a time, a minibatch of three for parent and child, then a full val pass. */
async function* search(context) {
  const { seed, train, val, random, proposer, evaluate, cost, remaining } = context;
  const pool = [seed];
  const run = async ({ text }, tasks) => measured(await evaluate(requestsFor(text, tasks), { fresh: true }));
  await validate(context, pool, val);
  while (remaining() >= 1 + 2 * cost(train.slice(0, MINIBATCH)) + cost(val)) {
    const parent = fromParetoFront(pool, random);
    const batch = random.shuffled(train).slice(0, MINIBATCH);
    const trials = await run(parent, batch);
    const failures = failuresIn(trials);
    if (!failures.length) continue;
    const [child] = await proposer.propose([
      { role: 'reflect', parent, failures, aim: 'Prevent these failures.', label: 'Reflected' },
    ]);
    if (!child || meanScore(await run(child, batch)) <= meanScore(trials)) continue;
    await validate(context, [child], val);
    pool.push(child);
    yield { finalists: rankBy(pool, valScore).filter((one) => valScore(one) > valScore(seed)), summary: '' };
  }
}

function fromParetoFront(pool, random) {
  const winsOf = (one) =>
    one.val.flatMap(({ score }, at) => (pool.every((other) => other.val[at].score <= score) ? [at] : []));
  const wins = pool.map(winsOf);
  const isDominated = (own) => wins.some((other) => other.length > own.length && own.every((at) => other.includes(at)));
  return random.pick(pool, (_, at) => (isDominated(wins[at]) ? 0 : wins[at].length));
}

ENGINES.push({ name: 'textbook', leastCalls: () => 0, search });
