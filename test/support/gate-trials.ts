import { Budget } from '../../src/calls/budget.ts';
import { seededRandom } from '../../src/core/random.ts';

/** Trials for a gate alone. `score(side, task)` stands in for the model; a side is 'before' or 'after'. */
export function scriptedTrials(count, score) {
  const tasks = Array.from({ length: count }, (_, at) => ({ key: String(at), input: `Task ${at}` }));
  const evaluate = async (attempts) =>
    attempts.map(({ text, task }) => {
      const value = score(text, Number(task.key));
      return { text, task, score: value, passed: value === 1, transcript: { stop: 'done' } };
    });
  return { before: 'before', after: 'after', tasks, evaluate, budget: new Budget(1000), canAfford: () => true };
}

/** How often a gate passes, when each task has three checks that pass with `chance(side, task, run)`. */
export async function acceptanceRate(gate, { tasks, runs, chance }) {
  const random = seededRandom('gate', tasks);
  let passed = 0;
  for (let run = 0; run < runs; run++) {
    const score = (side, task) => [1, 2, 3].filter(() => random.next() < chance(side, task, run)).length / 3;
    passed += Number((await gate(scriptedTrials(tasks, score))).gate.passed);
  }
  return passed / runs;
}
