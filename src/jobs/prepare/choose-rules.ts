import { toolAccess } from '../../agents/agent.ts';
import type { Ask } from '../../calls/helpers.ts';
import { summaryOf } from '../../chats/lesson-store.ts';
import { MeasureError } from '../../core/errors.ts';
import { mean, rankBy } from '../../core/lists.ts';
import type { Rule } from '../../core/rule.ts';
import { ACTIVATION, isWanted, limitRule } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import { isGenerated } from '../../core/task.ts';
import { oneLine } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import { firstNamed } from '../../core/words.ts';
import { isProse } from '../../gemini/imports.ts';
import { expectationsIn } from '../../rules/expectations.ts';
import type { RuleList } from '../../rules/list.ts';
import { listRules } from '../../rules/list.ts';
import type { RuleText } from '../../rules/locate.ts';
import { taskPool } from '../../rules/pick.ts';
import type { Target } from '../../targets/target.ts';
import type { Job, RunContext } from '../run.ts';
import type { Lessons } from './lessons.ts';
import { taskRequirements } from './task-requirements.ts';

export const UNTESTED = {
  question: 'not testable: a headless agent is told not to ask',
  action: 'needs --approval-mode default',
  noRow: 'none of your rows tests it',
  noCalls: 'the cap on calls left no room',
  replaced: 'the edit put another rule in its place',
  gone: 'stored tasks test it, but the file does not have it',
  contradicted: 'a wish contradicts it',
};

export async function listAllRules(
  context: RunContext,
  ask: Ask,
  rows: Task[],
  { olderTexts, lessons }: { olderTexts?: RuleText[]; lessons: Lessons },
): Promise<RuleList> {
  const { target, options, journal } = context;
  const { rules: listed, ruleOf } = await listRules(ask, {
    about: target.about,
    texts: await journal.remember('texts', () => ruleTextsOf(target)),
    olderTexts,
    expectations: expectationsIn(rows, options),
    wanted: [...options.wishes, ...lessons.chosen.map(summaryOf)],
    isOptional: context.run.job === 'eval' && Boolean(options.evalDataset) && !options.wishes.length,
  });
  // A command or a skill has one job. If that job is to act, every task needs the tools.
  const acts = target.taskIn && listed.some(({ showsIn }) => showsIn === 'action');
  const rules = listed.map((rule): Rule => (acts && rule.showsIn === 'reply' ? { ...rule, showsIn: 'either' } : rule));
  // A skill that is not there cannot be activated, so counting activation would always make it look better than none.
  const seesActivation = taskRequirements(context, []).seesActivation && options.against !== 'none';
  const activation = (seesActivation ? Object.values(ACTIVATION) : []).map(
    (text): Rule => ({ text, source: 'file', showsIn: 'reply', passage: target.description }),
  );
  if (!activation.length && !rules.length && !rows.length)
    throw new MeasureError(
      `${target.path} has no rule that a task could test. Say what you want with --want, or give tasks with --eval-dataset.`,
    );
  const wanted = rules.filter(isWanted).flatMap((rule) => (rule.wish ? [rule, limitRule(rule)] : rule));
  return { ruleOf, rules: [...new Set([...wanted, ...activation, ...rules])] };
}

export function ruleTextsOf({ text, companions }: Target): RuleText[] {
  return [{ text }, ...companions.filter(isProse).map((importPath) => ({ importPath, text: textOf(importPath) }))];
}

export interface RuleLimits {
  /** How many rules the calls pay for, if a task tests so many of them. */
  rulesThatFit(rulesPerTask: number, rulesWithRows: number): number;
  /** The paths and commands that `lint` found dead. */
  deadFacts: string[];
}

/** As many of the testable rules as the calls pay for: what the user asked for first, then what their rows test. */
export async function chooseRules(
  context: RunContext,
  rules: Rule[],
  rows: Task[],
  { rulesThatFit, deadFacts }: RuleLimits,
): Promise<{ tested: Rule[]; untested: Map<string, string> }> {
  const { options, journal } = context;
  const rowsOf = taskPool(rows);
  const untested = new Map<string, string>();
  for (const rule of rules) {
    const own = rowsOf(rule.text);
    const dead =
      rule.source === 'file' && own.every(isGenerated) && firstNamed(`${rule.text} ${rule.quote}`, deadFacts);
    const reason = dead
      ? `it names ${dead}, which is out of date; see "gemini-evolve lint"`
      : (untested.get(rule.limitOf ?? '') ?? whyUntestable(rule, own, context));
    if (reason) untested.set(rule.text, reason);
    if (rule.wish && rule.conflict && !reason) untested.set(rule.conflict.text, UNTESTED.contradicted);
  }
  const urgency = ({ text, source, edit }: Rule) =>
    source === 'wish' || source === 'lesson' ? 2 : Number(rowsOf(text).length > 0 || Boolean(edit));
  const testable = rankBy(
    rules.filter(({ text }) => !untested.has(text)),
    urgency,
  );
  const rulesPerTask = options.goal === 'shrink' ? 2 : Math.max(1, mean(rows.map((task) => task.rules.length)));
  // Stored, so that a resume under a higher cap spends its new calls on finishing.
  const fitting = await journal.remember('rules that fit', () =>
    Math.min(testable.length, rulesThatFit(rulesPerTask, testable.filter(({ text }) => rowsOf(text).length).length)),
  );
  for (const { text } of testable.slice(fitting)) untested.set(text, UNTESTED.noCalls);
  return { tested: testable.slice(0, fitting), untested };
}

function whyUntestable({ showsIn, edit, source, conflict }: Rule, rows: Task[], { options }: Job): string | undefined {
  if (conflict && source === 'lesson')
    return `it contradicts "${oneLine(conflict.quote ?? conflict.text, 100)}"; only --want replaces a rule`;
  if (conflict?.passage?.importPath)
    return `it contradicts a rule in ${conflict.passage.importPath}; run it on that file`;
  if (rows.length && options.evalDataset) return undefined;
  if (edit === 'replaced') return UNTESTED.replaced;
  // A rule that the owner deleted must not come back through the tasks that were once written for it.
  if (source === 'rows' && rows.length && rows.every((row) => row.source === 'synthetic') && options.storedTasks)
    return UNTESTED.gone;
  if (rows.length && (showsIn !== 'action' || !rows.every(isGenerated))) return undefined;
  if (options.evalDataset && source !== 'wish') return UNTESTED.noRow;
  if (showsIn === 'question') return UNTESTED.question;
  return showsIn === 'action' && !toolAccess(options, true).edit ? UNTESTED.action : undefined;
}
