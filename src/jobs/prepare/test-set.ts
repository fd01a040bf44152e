import { momentTasks } from '../../chats/moments.ts';
import { writeRubrics } from '../../chats/rubric.ts';
import { MeasureError } from '../../core/errors.ts';
import { once, rankBy, sum } from '../../core/lists.ts';
import type { Rule } from '../../core/rule.ts';
import { isWanted, textsOf } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import { count } from '../../core/text.ts';
import { withRules } from '../../rules/expectations.ts';
import type { RuleList } from '../../rules/list.ts';
import type { RuleText } from '../../rules/locate.ts';
import { taskPool } from '../../rules/pick.ts';
import { mergeDuplicates } from '../../tasks/rows.ts';
import type { TaskSets } from '../../tasks/split.ts';
import { allTasks, joinSets, seenTasks, splitTasks } from '../../tasks/split.ts';
import { generateTasks, sharedOut } from '../../tasks/synthetic.ts';
import type { TaskWriter } from '../../tasks/writer.ts';
import type { RunContext } from '../run.ts';
import { writeRunTasks } from '../run-tasks.ts';
import type { RuleLimits } from './choose-rules.ts';
import { chooseRules, listAllRules } from './choose-rules.ts';
import type { Lessons } from './lessons.ts';
import { taskRequirements } from './task-requirements.ts';
import type { TaskSource } from './task-source.ts';
import { MINED_TASKS, taskWriterFor } from './task-source.ts';

/** The rules of a run, and the tasks that test them. */
export interface TestSet extends RuleList {
  /** The rules that this run tests, and why it does not test each of the others. */
  tested: Rule[];
  untested: Map<string, string>;
  /** Those of the tested rules that the survey tries. With a wish, the file's own are only rechecked. */
  surveyed: Rule[];
  /** Lessons that this run does not work on. */
  passedOver: Lessons['passedOver'];
  /** The holdout's rows have their rules only in an evaluation. Otherwise they get them when the proof needs them. */
  sets: TaskSets;
  /** The tasks of all sets: the rows in the order of their file, then the generated ones. */
  inOrder: Task[];
  /** Whether the user has rows of their own, named or stored. */
  hasRows: boolean;
  deadFacts: string[];
  writer(): Promise<TaskWriter>;
}

export interface TestSetOrder extends RuleLimits {
  source: TaskSource;
  lessons: Lessons;
  /** For `eval`, which has no use for unseen tasks. */
  seesHoldout?: boolean;
  /** An older version's text and imports, whose rules are listed too. */
  olderTexts?: RuleText[];
}

/**
 * The tasks that a rule gets: as a rule two for training, one for validation and one for the holdout. A third of a
 * wish's tasks are near misses, and a comparison of two versions rests on the few rules that differ.
 */
export const TASKS_OF_A_RULE = { usual: 4, onlyRechecked: 3, wish: 8, nearMisses: 4, edited: 8, leastBesideMoments: 2 };
/** Splits the rows, lists the rules, and writes tasks for the rules that have too few. */
export async function prepareTestSet(context: RunContext, order: TestSetOrder): Promise<TestSet> {
  const { target, options, journal, emit } = context;
  const ask = context.askWithin(context.budget);
  const versions = [target.text, ...(order.olderTexts ?? []).slice(0, 1).map(({ text }) => text)];
  const deadFacts = await journal.remember('dead facts', () => order.deadFacts);
  const writer = once(() => taskWriterFor(context, versions, deadFacts));
  const rows = await rowsOfSource(context, order, writer);
  const drawn = splitTasks(rows);
  const visible = order.seesHoldout ? allTasks : seenTasks;

  emit({ type: 'stage', text: 'Listing the rules' });
  const list = await listAllRules(context, ask, visible(drawn), order);
  const tie = (tasks: Task[]) => tasks.map((task) => withRules(task, list.ruleOf, options));
  const own = {
    train: tie(drawn.train),
    val: tie(drawn.val),
    holdout: order.seesHoldout ? tie(drawn.holdout) : drawn.holdout,
  };
  const { tested, untested } = await chooseRules(context, list.rules, visible(own), { ...order, deadFacts });
  const surveyed = options.wishes.length ? tested.filter(isWanted) : tested;

  const moments = await journal.remember('moments', () => replayableMoments(context, tested, order.lessons));
  const known = new Set(rows.map(({ key }) => key));
  const reused = context.earlier.tasks.filter(
    (task) => !known.has(task.key) && task.rules.every((rule) => textsOf(tested).includes(rule)),
  );
  const generated = [
    ...reused,
    ...(await writeMissingTasks(context, writer, { tested, surveyed }, [
      ...seenTasks(own),
      ...own.holdout,
      ...moments,
      ...reused,
    ])),
  ];
  const sets = joinSets(own, splitTasks([...moments, ...generated]));
  writeRunTasks(context, allTasks(sets));
  const places = new Map([...rows, ...moments, ...generated].map(({ key }, at) => [key, at]));
  const isOfUse = (task: Task) =>
    options.evalDataset || !task.rules.length || task.rules.some((rule) => !untested.has(rule));
  const inOrder = rankBy(allTasks(sets).filter(isOfUse), ({ key }) => -(places.get(key) ?? 0));
  return {
    ...list,
    tested,
    untested,
    surveyed,
    passedOver: order.lessons.passedOver,
    sets,
    inOrder,
    hasRows: Boolean(order.source.golden),
    deadFacts,
    writer,
  };
}

/** The user's rows or, where their chats hold no lesson, their opening requests. */
async function rowsOfSource(
  context: RunContext,
  { source, lessons }: TestSetOrder,
  writer: TestSet['writer'],
): Promise<Task[]> {
  const { golden = [], requests = [] } = await context.journal.remember('source', () => source);
  if (lessons.chosen.length || !requests.length) return golden;
  context.notice('Your chats show no lesson to work on, so your opening requests serve as tasks.');
  const mined = await writeRubrics(context.askWithin(context.budget), await writer(), requests);
  return mined.slice(0, context.options.datasetSize ?? MINED_TASKS);
}

async function replayableMoments(context: RunContext, rules: Rule[], { chosen }: Lessons): Promise<Task[]> {
  const { target, agent, notice } = context;
  const { problem } = taskRequirements(context, [target.text]);
  const tasks = chosen.flatMap((lesson) => {
    const rule = rules.find((one) => one.lesson?.text === lesson.text);
    return rule ? momentTasks(lesson, rule.text, target).filter((task) => !problem(task)) : [];
  });
  if (!tasks.some(({ history }) => history) || (await agent.canReplay())) return mergeDuplicates(tasks);
  notice('This CLI cannot replay a chat, so generated tasks stand in.');
  return mergeDuplicates(tasks.filter(({ history }) => !history));
}

async function writeMissingTasks(
  context: RunContext,
  writer: TestSet['writer'],
  set: Pick<TestSet, 'tested' | 'surveyed'>,
  rows: Task[],
): Promise<Task[]> {
  const { datasetSize, evalDataset, goal } = context.options;
  const rules = set.tested.filter(({ source }) => !evalDataset || source === 'wish');
  const rowsOf = taskPool(rows);
  const missing = (rule: Rule) => {
    const have = rowsOf(rule.text);
    const wanted = tasksWanted(rule, set.surveyed.includes(rule));
    if (have.length && have.every(({ chat }) => chat))
      return Math.max(TASKS_OF_A_RULE.leastBesideMoments, wanted - have.length);
    return have.some(({ split }) => split !== 'holdout') ? 0 : wanted;
  };
  const isSized = datasetSize && !evalDataset;
  const counts = isSized
    ? sharedOut(rules, Math.max(0, datasetSize - rows.length))
    : new Map(rules.map((rule) => [rule, missing(rule)]));
  const total = sum([...counts.values()]);
  if (!total) return [];
  context.emit({ type: 'stage', text: `Writing ${count(total, 'task')} for ${count(rules.length, 'rule')}` });
  // Where trials are scarce, each must do for several rules.
  const isScarce = goal === 'shrink' || total + rows.length < TASKS_OF_A_RULE.onlyRechecked * rules.length;
  const order = { counts, known: rows, alsoTesting: isScarce ? rules : [] };
  const tasks = await generateTasks(context.askWithin(context.budget), await writer(), order);
  if (tasks.length || rows.length) return tasks;
  throw new MeasureError(
    'The model wrote no usable task. Try again, set GEMINI_EVOLVE_DATASET_MODEL to another model, or give your own with --eval-dataset.',
  );
}

function tasksWanted({ wish, limitOf, edit }: Rule, isSurveyed: boolean): number {
  if (wish) return TASKS_OF_A_RULE.wish;
  if (limitOf) return TASKS_OF_A_RULE.nearMisses;
  if (edit) return TASKS_OF_A_RULE.edited;
  return isSurveyed ? TASKS_OF_A_RULE.usual : TASKS_OF_A_RULE.onlyRechecked;
}
