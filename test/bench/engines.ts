import { mean } from '../../src/core/lists.ts';
import { textsOf } from '../../src/core/rule.ts';
import { byteSize } from '../../src/core/text.ts';
import { requestsFor } from '../../src/core/trial.ts';
import { mendableRules } from '../../src/engines/engine.ts';
import { gepaWith, MEND_POLICY } from '../../src/engines/gepa.ts';
import { ENGINES } from '../../src/engines/registry.ts';
import { measured } from '../../src/grading/graded.ts';
import { tally } from '../../src/grading/tally.ts';
import { pickTasks, taskPool } from '../../src/rules/pick.ts';

/** The plainest search that could work: show every failure, try the rewrite, and keep it if it does better. */
async function reflectAndKeep({ original, rules, surveyed, tasks, propose, objection, allowance, evaluator, budget }) {
  const broken = textsOf(mendableRules(rules, surveyed));
  const batch = pickTasks(new Map(broken.map((rule) => [rule, 3])), taskPool(tasks), []);
  const scoreOf = (trials) => mean(broken.map((rule) => tally(rule, trials).score));
  let best = { text: original, trials: surveyed };
  for (let step = 0; step < 8 && scoreOf(best.trials) < 0.9 && budget.left > evaluator.cost(batch); step++) {
    const lists = broken.map((rule) => tally(rule, best.trials).failures);
    const failures = [0, 1, 2].flatMap((nth) => lists.flatMap((list) => list[nth] ?? []));
    const { text } =
      (await propose({
        role: 'reflect',
        text: best.text,
        aim: 'Prevent these failures.',
        failures,
        room: allowance - byteSize(best.text),
      })) ?? {};
    const trials =
      text && !objection(text) ? measured(await evaluator.evaluate(requestsFor({ text }, batch), budget)) : [];
    if (scoreOf(trials) > scoreOf(best.trials)) best = { text, trials };
  }
  const mended = broken.filter((rule) => tally(rule, best.trials).score > tally(rule, surveyed).score);
  return { finalists: mended.length ? [{ text: best.text, mended, changes: [] }] : [], tried: [], steps: 0 };
}

/** The default search, with one part switched off in each. */
export const ABLATIONS = {
  'one try for each rule': { tries: 1 },
  'one trial for each wording': { trialsWanted: ({ total }) => 1 - total },
  'rewrites not confined to their rule': { confines: false },
  'no new broken rules after the survey': { keepsLooking: false },
};

export const BASELINE_ENGINE = 'reflect and keep';

ENGINES.push(
  { name: BASELINE_ENGINE, search: reflectAndKeep },
  ...Object.entries(ABLATIONS).map(([name, change]) => ({ ...gepaWith({ ...MEND_POLICY, ...change }), name })),
);
