import type { Budget } from '../../calls/budget.ts';
import type { Rule } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import type { UnseenTasks } from '../../gates/holdout.ts';
import { expectationsIn, withRules } from '../../rules/expectations.ts';
import { assignRules } from '../../rules/list.ts';
import { pickTasks, taskPool } from '../../rules/pick.ts';
import { seenTasks } from '../../tasks/split.ts';
import { generateTasks, sharedOut } from '../../tasks/synthetic.ts';
import type { TestSet } from '../prepare/test-set.ts';
import type { RunContext } from '../run.ts';
import { writeRunTasks } from '../run-tasks.ts';

/**
 * Ties the holdout's rows to the rules, which are fixed by now, and hands them out. When they are used up, tasks are
 * written from the original and the rules alone, up to `most`.
 */
export async function openHoldout(
  context: RunContext,
  set: TestSet,
  most: number,
  budget: Budget,
): Promise<UnseenTasks> {
  const { options, emit } = context;
  const ask = context.askWithin(budget);
  const ruleOf = await assignRules(ask, set, expectationsIn(set.sets.holdout, options, set.ruleOf));
  const tasks = set.sets.holdout.map((task) => withRules(task, ruleOf, options));
  const given: Task[] = [];
  // Keywords cannot tell whether a rule is kept, so they are no match for the user's own rows.
  let mayWrite = options.llmJudge !== false || !options.evalDataset;

  const pick = (count: number, rules: string[]) => {
    const needs = rules.map((rule): [string, number] => [
      rule,
      1000 - given.filter((task) => task.rules.includes(rule)).length,
    ]);
    return pickTasks(new Map(needs), taskPool(tasks), given, count);
  };
  return async (count, rules) => {
    let picked = pick(count, rules);
    const hasFresh =
      new Set([...given, ...picked]).size === new Set(given).size + count &&
      rules.every((rule) => taskPool(tasks)(rule).length);
    if (count && !hasFresh && mayWrite) {
      mayWrite = false;
      const wanted = set.rules.filter(({ text }) => rules.includes(text));
      const have = (rule: Rule) =>
        tasks.filter((task) => task.rules.find((one) => rules.includes(one)) === rule.text).length;
      const counts = new Map([...sharedOut(wanted, most)].map(([rule, share]) => [rule, share - have(rule)]));
      emit({ type: 'stage', text: 'Writing more unseen tasks' });
      const known = [...seenTasks(set.sets), ...tasks];
      const written = await generateTasks(ask, await set.writer(), {
        counts,
        known,
        alsoTesting: wanted.length > 1 ? wanted : [],
      });
      tasks.push(...written.map((task): Task => ({ ...task, split: 'holdout' })));
      writeRunTasks(context, [...seenTasks(set.sets), ...tasks]);
      picked = pick(count, rules);
    }
    given.push(...picked);
    return picked;
  };
}
