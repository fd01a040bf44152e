import { Budget } from '../../src/calls/budget.ts';
import { counter } from '../../src/core/lists.ts';
import { seededRandom } from '../../src/core/random.ts';
import { combined } from '../../src/grading/graded.ts';

export const RULES = ['first', 'second', 'third'];

/**
 * A holdout for a gate alone. `score(side, task, rule)` stands in for the model and the judge: a side is 'before' or
 * 'after', and undefined means that the rule did not apply. `rulesOf` gives the rules of each task.
 */
export function scriptedHoldout(
  count,
  score,
  { rules = RULES.slice(0, 1), rulesOf = (_at) => rules, source = (_at) => 'golden' } = {},
) {
  const tasks = Array.from({ length: count }, (_, at) => ({
    key: String(at),
    input: `Task ${at}`,
    rules: rulesOf(at),
    source: source(at),
  }));
  const grade = ({ text, task }) => {
    const scores = task.rules
      .map((rule) => [rule, score(text, Number(task.key), rule)])
      .filter(([, value]) => value !== undefined);
    const byRule = new Map(
      scores.map(([rule, value]) => [rule, { score: Number(value), passed: value >= 0.75, feedback: '' }]),
    );
    return {
      text,
      task,
      byRule,
      grade: byRule.size ? combined([...byRule.values()]) : undefined,
      transcript: { stop: 'done' },
    };
  };
  const evaluator = { evaluate: async (requests) => requests.map(grade), cost: ({ length }) => length };
  const sides = { evaluator, before: { text: 'before' }, after: { text: 'after' } };
  const next = counter();
  const unseen = async (wanted, some) => {
    const own = tasks.filter((task) => task.rules.some((rule) => some.includes(rule)));
    return Array.from({ length: wanted }, () => own[next(some.join()) % own.length]);
  };
  return { sides, rules, tasks, unseen, share: 1, budget: new Budget(1000) };
}

export const passes = ({ rulings }) => rulings.every(({ gate }) => gate.passed);

/** How often a gate passes, when each task tests so many rules, each kept with `chance(side)`. */
export async function acceptanceRate(gate, { tasks, runs, chance, rulesPerTask = 3 }) {
  const random = seededRandom('gate', tasks);
  let passed = 0;
  for (let run = 0; run < runs; run++) {
    const holdout = scriptedHoldout(tasks, (side) => random.next() < chance(side), {
      rules: RULES.slice(0, rulesPerTask),
    });
    passed += Number(passes(await gate(holdout)));
  }
  return passed / runs;
}

/** How often it passes a rewrite that gains 8 points on nine tasks in ten, and loses 72 on the tenth. */
export async function skewedAcceptanceRate(gate, runs) {
  let passed = 0;
  for (let run = 0; run < runs; run++) {
    const after = (task) => (seededRandom('skew', run, task).next() < 0.1 ? 0.08 : 0.88);
    passed += Number(passes(await gate(scriptedHoldout(40, (side, task) => (side === 'after' ? after(task) : 0.8)))));
  }
  return passed / runs;
}
