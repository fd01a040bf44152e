import { join } from 'node:path';
import { toolAccess } from '../../agents/agent.ts';
import type { Ask } from '../../calls/helpers.ts';
import { MeasureError } from '../../core/errors.ts';
import { mean, once, rankBy, sum } from '../../core/lists.ts';
import type { Rule } from '../../core/rule.ts';
import { ACTIVATION } from '../../core/rule.ts';
import { writeFile } from '../../core/stored.ts';
import type { Task } from '../../core/task.ts';
import { count } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import { isProse } from '../../gemini/imports.ts';
import { expectationsIn, withRules } from '../../rules/expectations.ts';
import type { RuleList } from '../../rules/list.ts';
import { listRules } from '../../rules/list.ts';
import type { RuleText } from '../../rules/locate.ts';
import { taskPool } from '../../rules/pick.ts';
import type { Target } from '../../targets/target.ts';
import { writeRows } from '../../tasks/rows.ts';
import { writeRubrics } from '../../tasks/rubric.ts';
import type { TaskSets } from '../../tasks/split.ts';
import { allTasks, joinSets, seenTasks, splitTasks } from '../../tasks/split.ts';
import { generateTasks, sharedOut } from '../../tasks/synthetic.ts';
import type { TaskWriter } from '../../tasks/writer.ts';
import type { Options } from '../options.ts';
import type { RunContext } from '../run.ts';
import { taskRequirements } from './task-requirements.ts';
import type { TaskSource } from './task-source.ts';
import { MINED_TASKS, taskWriterFor } from './task-source.ts';

/** The rules of a run, and the tasks that test them. */
export interface TestSet extends RuleList {
  /** The rules that this run tests, and why it does not test each of the others. */
  tested: Rule[];
  untested: Map<string, string>;
  /** The holdout's rows have their rules only in an evaluation. Otherwise they get them when the proof needs them. */
  sets: TaskSets;
  /** The tasks of all sets: the rows in the order of their file, then the generated ones. */
  inOrder: Task[];
  writer(): Promise<TaskWriter>;
}

export interface TestSetOrder {
  source: TaskSource;
  /** How many rules the calls pay for, if a task tests so many of them. */
  rulesThatFit(rulesPerTask: number): number;
  /** For `eval`, which has no use for unseen tasks. */
  seesHoldout?: boolean;
  /** An older version's text and imports, whose rules are listed too. */
  olderTexts?: RuleText[];
}

/** Two for training, one for validation and one for the holdout. */
const TASKS_PER_RULE = 4;
/** Few rules differ between two versions, and a comparison rests on their tasks. */
export const TASKS_PER_EDITED_RULE = 8;
export const UNTESTED = {
  question: 'a headless agent is told not to ask',
  action: 'needs --approval-mode default',
  noRow: 'none of your rows tests it',
  noCalls: 'the cap on calls left no room',
  replaced: 'the edit put another rule in its place',
};

/** Splits the rows, lists the rules, and writes tasks for the rules that have too few. */
export async function prepareTestSet(context: RunContext, order: TestSetOrder): Promise<TestSet> {
  const { target, options, journal, emit } = context;
  const ask = context.askWithin(context.budget);
  const versions = [target.text, ...(order.olderTexts ?? []).slice(0, 1).map(({ text }) => text)];
  const writer = once(() => taskWriterFor(context, versions));
  const { golden = [], requests } = await journal.remember('source', () => order.source);
  const mined = requests
    ? (await writeRubrics(ask, await writer(), requests)).slice(0, options.datasetSize ?? MINED_TASKS)
    : [];
  const rows = splitTasks([...golden, ...mined]);

  emit({ type: 'stage', text: 'Listing the rules' });
  const seen = order.seesHoldout ? allTasks(rows) : seenTasks(rows);
  const list = await listAllRules(context, ask, seen, order.olderTexts);
  const tie = (tasks: Task[]) => tasks.map((task) => withRules(task, list.ruleOf, options));
  const own = {
    train: tie(rows.train),
    val: tie(rows.val),
    holdout: order.seesHoldout ? tie(rows.holdout) : rows.holdout,
  };
  const rowsOf = taskPool(order.seesHoldout ? allTasks(own) : seenTasks(own));

  const untested = new Map<string, string>();
  for (const rule of list.rules) {
    const reason = whyUntestable(rule, rowsOf(rule.text).length > 0, options);
    if (reason) untested.set(rule.text, reason);
  }
  const testable = rankBy(
    list.rules.filter(({ text }) => !untested.has(text)),
    (rule) => Number(rowsOf(rule.text).length > 0 || Boolean(rule.edit)),
  );
  const rulesPerTask =
    options.goal === 'shrink' ? 2 : Math.max(1, mean(seenTasks(own).map(({ rules }) => rules.length)));
  // Stored, so that a resume under a higher cap spends its new calls on finishing.
  const fitting = await journal.remember('rules that fit', () =>
    Math.min(testable.length, order.rulesThatFit(rulesPerTask)),
  );
  const tested = testable.slice(0, fitting);
  for (const { text } of testable.slice(fitting)) untested.set(text, UNTESTED.noCalls);

  const generated = options.evalDataset ? [] : await writeMissingTasks(context, ask, writer, tested, allTasks(own));
  const sets = joinSets(own, splitTasks(generated));
  saveTasks(context, allTasks(sets));
  const places = new Map([...golden, ...mined, ...generated].map(({ key }, at) => [key, at]));
  return {
    ...list,
    tested,
    untested,
    sets,
    inOrder: rankBy(allTasks(sets), ({ key }) => -(places.get(key) ?? 0)),
    writer,
  };
}

export function saveTasks({ run }: RunContext, tasks: Task[]): void {
  writeFile(join(run.folder, 'dataset.jsonl'), writeRows(tasks));
}

async function listAllRules(context: RunContext, ask: Ask, rows: Task[], olderTexts?: RuleText[]): Promise<RuleList> {
  const { target, options, journal } = context;
  const texts = await journal.remember('texts', () => ruleTextsOf(target));
  const list = await listRules(ask, {
    about: target.about,
    texts,
    olderTexts,
    expectations: expectationsIn(rows, options),
    isOptional: context.run.job === 'eval' && Boolean(options.evalDataset),
  });
  // A skill that is not there cannot be activated, so counting activation would always make it look better than none.
  const seesActivation = taskRequirements(context, []).seesActivation && options.against !== 'none';
  const activation = Object.values(seesActivation ? ACTIVATION : {}).map(
    (text): Rule => ({ text: String(text), source: 'file', showsIn: 'reply', passage: target.description }),
  );
  if (!activation.length && !list.rules.length && !rows.length)
    throw new MeasureError(
      `${target.path} has no rule that a task could test. Say what you want with --want, or give tasks with --eval-dataset.`,
    );
  return { ...list, rules: [...activation, ...list.rules] };
}

export function ruleTextsOf({ text, companions }: Target): RuleText[] {
  return [{ text }, ...companions.filter(isProse).map((importPath) => ({ importPath, text: textOf(importPath) }))];
}

function whyUntestable({ showsIn, edit }: Rule, hasRows: boolean, options: Options): string | undefined {
  if (hasRows) return undefined;
  if (edit === 'replaced') return UNTESTED.replaced;
  if (options.evalDataset) return UNTESTED.noRow;
  if (showsIn === 'question') return UNTESTED.question;
  return showsIn === 'action' && !toolAccess(options).edit ? UNTESTED.action : undefined;
}

async function writeMissingTasks(
  context: RunContext,
  ask: Ask,
  writer: TestSet['writer'],
  rules: Rule[],
  rows: Task[],
): Promise<Task[]> {
  const { datasetSize, goal } = context.options;
  const rowsOf = taskPool(rows);
  const missing = (rule: Rule) => (rule.edit ? TASKS_PER_EDITED_RULE : TASKS_PER_RULE) - rowsOf(rule.text).length;
  const counts = datasetSize
    ? sharedOut(rules, datasetSize - rows.length)
    : new Map(rules.map((rule) => [rule, missing(rule)]));
  const total = sum([...counts.values()].map((wanted) => Math.max(0, wanted)));
  if (!total) return [];
  context.emit({ type: 'stage', text: `Writing ${count(total, 'task')} for ${count(rules.length, 'rule')}` });
  // Where trials are scarce, each must do for several rules.
  const isScarce = goal === 'shrink' || total + rows.length < (TASKS_PER_RULE - 1) * rules.length;
  const tasks = await generateTasks(ask, await writer(), { counts, known: rows, alsoTesting: isScarce ? rules : [] });
  if (tasks.length || rows.length) return tasks;
  throw new MeasureError(
    'The model wrote no usable task. Try again, set GEMINI_EVOLVE_DATASET_MODEL to another model, or give your own with --eval-dataset.',
  );
}
