import { numbered, quote } from '../calls/helper-prompt.ts';
import { groupBy, rankBy } from '../core/lists.ts';
import { activationRule } from '../core/rule.ts';
import type { Task } from '../core/task.ts';
import { expectationKey, isGenerated } from '../core/task.ts';
import { oneLine } from '../core/text.ts';
import { describeCheck } from '../grading/checks/registry.ts';
import type { GradingOptions } from '../grading/method.ts';
import { readerOf } from '../grading/method.ts';
import { judgedRules } from '../grading/rule-judge.ts';

/** One thing that the user's rows expect: a check, an expected behaviour, or a rule that they name. */
export interface Expectation {
  key: string;
  /** In a sentence. It stands in as the rule if the model finds none. */
  text: string;
  isNamedRule: boolean;
  /** A row that expects it. */
  task: Task;
}

/** The rule behind each expectation, by its key. */
export type RuleOf = Map<string, string>;

/** So many fit in one prompt. The commonest come first; `evolve` needs no more, and `eval` still scores every row. */
const MOST_EXPECTATIONS = 150;

/** Without those that have their rule already. */
export function expectationsIn(
  tasks: Task[],
  options: Pick<GradingOptions, 'llmJudge'>,
  known: RuleOf = new Map(),
): Expectation[] {
  const open = tasks.flatMap((task) => expectationsOf(task, options)).filter(({ key }) => !known.has(key));
  const commonestFirst = rankBy([...groupBy(open, ({ key }) => key).values()], ({ length }) => length);
  return commonestFirst.slice(0, MOST_EXPECTATIONS).flatMap((same) => same.slice(0, 1));
}

export function describeExpectations(expectations: Expectation[]): string {
  const lines = expectations.map(({ text, isNamedRule, task }) =>
    isNamedRule ? `The rule "${oneLine(text, 400)}"` : `For "${oneLine(task.input, 160)}": ${oneLine(text, 400)}`,
  );
  return quote('expected', numbered(lines));
}

/** The row with the rules that it tests. One that names its rules keeps them. */
export function withRules(task: Task, ruleOf: RuleOf, options: Pick<GradingOptions, 'llmJudge'>): Task {
  const activation =
    task.shouldActivate === undefined || (isGenerated(task) && task.rules.length)
      ? []
      : [activationRule(task.shouldActivate)];
  if (task.rules.length) return { ...task, rules: [...new Set([...task.rules, ...activation])] };
  const own = expectationsOf(task, options).flatMap(({ key }) =>
    ruleOf.has(key) ? [[key, ruleOf.get(key) as string]] : [],
  );
  const rules = [...new Set([...own.map(([, rule]) => rule as string), ...activation])];
  return { ...task, rules, ruleOf: Object.fromEntries(own) };
}

function expectationsOf(task: Task, options: Pick<GradingOptions, 'llmJudge'>): Expectation[] {
  if (task.rules.length)
    return judgedRules(task).map((text) => ({ key: `rule ${text}`, text, isNamedRule: true, task }));
  const checks = task.checks.map((check) => ({ key: expectationKey(check), text: `The ${describeCheck(check)}.` }));
  const read =
    task.expected && readerOf(task, options) ? [{ key: expectationKey(task.expected), text: task.expected }] : [];
  return [...checks, ...read].map((one) => ({ ...one, isNamedRule: false, task }));
}
