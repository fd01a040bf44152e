import { requestsFor } from '../../core/trial.ts';
import { measured } from '../../grading/graded.ts';
import { type Engine, FIRST_LOOK, type Search, type Standing } from '../engine.ts';
import { describeBest, validate, valScore } from '../validation.ts';
import { Evidence } from './evidence.ts';
import { merge } from './merge.ts';
import { Pool } from './pool.ts';
import { climb, type Member } from './round.ts';

/** The val tasks that a candidate meets: this many, or more where the budget is large. */
const VAL_TASKS = 8;
const MOST_TRAIN_TASKS = 100;
const ROUNDS_PER_VALIDATION = 4;
/** The search ends after this many climbs in a row that raise no val score. */
const PATIENCE = 2;

/** Reflective search over a Pareto pool, after Agrawal et al., "GEPA: Reflective Prompt Evolution" (2025). */
export const gepa: Engine = {
  name: 'gepa',
  leastCalls: ({ val, cost }) => 2 * (1 + cost(2)) + cost(2 * Math.min(val, VAL_TASKS)),
  search: (search) => evolvePool({ ...search, train: search.train.slice(0, MOST_TRAIN_TASKS) }),
};

async function* evolvePool(search: Search): AsyncIterable<Standing> {
  const { seed, cost, remaining } = search;
  const val = search.val.slice(0, Math.max(VAL_TASKS, Math.floor(remaining() / 20)));
  const patience = PATIENCE + Math.floor(remaining() / 250);
  const firstTrials = measured(await search.evaluate(requestsFor(seed.text, search.train.slice(0, FIRST_LOOK))));
  const pool = new Pool({ candidate: seed, evidence: new Evidence().add(firstTrials) });
  const finished = new Set<Member>();
  const admit = async (member: Member) => {
    await validate(search, [seed, member.candidate], val);
    pool.add(member);
  };

  let record = 0;
  for (let step = 1, stale = 0; stale < patience; step++) {
    const parent = pool.draw(search.random, finished);
    if (!parent) return;
    const { top, isDone } = await ascend(search, parent, cost(seed.val ? val : [...val, ...val]));
    if (isDone) finished.add(top);
    if (!pool.has(top.candidate.text)) await admit(top);

    const pair = remaining() > cost(val) ? pool.complementary() : undefined;
    const joined = pair && (await merge(search, pair.base, pair.first.candidate, pair.second.candidate, cost(val)));
    if (joined && !pool.has(joined.text))
      await admit({ candidate: joined, evidence: new Evidence(pair.first.evidence) });

    const finalists = pool.finalists();
    const best = Math.max(0, ...finalists.map(valScore));
    stale = best > record ? 0 : stale + 1;
    record = Math.max(record, best);
    yield { finalists, summary: `Step ${step}: ${describeBest(seed, finalists[0])}` };
  }
}

/** A few rounds on the train tasks alone, since a val pass costs as much as a round. */
async function ascend(search: Search, parent: Member, spare: number): Promise<{ top: Member; isDone: boolean }> {
  let top = parent;
  for (let round = 0; round < ROUNDS_PER_VALIDATION; round++) {
    const next = await climb(search, top, spare);
    if (next === 'done') return { top, isDone: true };
    if (next !== 'lost') top = next;
  }
  return { top, isDone: false };
}
