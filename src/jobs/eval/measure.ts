import { EXIT, InputError, MeasureError } from '../../core/errors.ts';
import { groupBy, mean } from '../../core/lists.ts';
import { textsOf } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import { isGenerated } from '../../core/task.ts';
import { count, oneLine, points } from '../../core/text.ts';
import type { Version } from '../../core/trial.ts';
import { requestsFor } from '../../core/trial.ts';
import { MORE_CALLS } from '../../gates/gate.ts';
import { confirmFailures } from '../../gates/must-pass.ts';
import { byRow, byRules, compare, describeGain, runPairs, sideOf } from '../../gates/pairs.ts';
import { confirmSuspects } from '../../gates/recheck.ts';
import type { Evaluator, GradedTrial } from '../../grading/graded.ts';
import { measured } from '../../grading/graded.ts';
import { judgedRules } from '../../grading/rule-judge.ts';
import { tally } from '../../grading/tally.ts';
import { pickTasks, taskPool } from '../../rules/pick.ts';
import { survey } from '../../rules/survey.ts';
import { allTasks, seenTasks } from '../../tasks/split.ts';
import type { TestSet } from '../prepare/test-set.ts';
import { TASKS_OF_A_RULE } from '../prepare/test-set.ts';
import { refuseUnmeasured } from '../prepare/unmeasured.ts';
import type { Findings, RuleRow } from '../result/result.ts';
import { NO_FINDINGS, taskRows } from '../result/result.ts';
import { droppedTasks, meanOverRules, ruleRows } from '../result/rule-rows.ts';
import type { RunContext } from '../run.ts';
import type { OtherVersion } from './other-version.ts';

/** One-sided. With the false alarms of `rules_hold`, it flags a harmless edit in at most 5% of runs. */
const LEVEL = 0.03;
/** What one rule takes in a comparison, and what is kept for looking closer at one that seems to break. */
export const COMPARISON_CALLS = { perRule: 7.5, spare: 26 };

interface Evaluation {
  context: RunContext;
  set: TestSet;
  evaluator: Evaluator;
}

/** Undefined where the tasks were written for each rule, which then gets as many trials as it needs. */
function fixedTasks({ context: { options }, set }: Evaluation): Task[] | undefined {
  const { datasetSize, repeat, against } = options;
  if (!set.hasRows && !datasetSize && repeat === 1) return undefined;
  const tasks = set.inOrder.filter(
    (task) => against !== 'none' || task.expected || task.checks.length || judgedRules(task).length,
  );
  if (!tasks.length)
    throw new InputError(
      'Against no file, "should_activate" says nothing. Give the rows checks or "expected_behavior".',
    );
  return tasks.flatMap((task) => Array<Task>(repeat).fill(task));
}

export async function scoreAlone(evaluation: Evaluation): Promise<Findings> {
  const { context, set, evaluator } = evaluation;
  const { target, budget } = context;
  const version = { text: target.text };
  const tasks = fixedTasks(evaluation);
  const trials = tasks
    ? measured(await evaluator.evaluate(requestsFor(version, tasks), budget))
    : await survey({ evaluator, version, rules: textsOf(set.surveyed), tasks: seenTasks(set.sets) }, budget, {
        isThorough: context.options.wishes.length > 0,
      });
  if (tasks && budget.ranOut) throw new MeasureError(MORE_CALLS);
  refuseUnmeasured(context, set, trials);

  const rules = ruleRows(target, set, { before: [], after: trials }, { own: 'after' });
  const rows = taskRows([], trials);
  const score = scoreOf(evaluation, trials);
  const broken = rules.filter(({ status }) => status === 'broken').length;
  const tested = rules.filter(({ after }) => after).length;
  const summary = `The file scores ${points(score)} on ${count(rows.length, 'task')}. Broken: ${broken} of ${count(tested, 'tested rule')}.`;
  return {
    ...NO_FINDINGS,
    verdict: {
      outcome: 'scored',
      summary,
      advice: broken ? '"evolve" mends broken rules.' : undefined,
      exitCode: EXIT.ok,
    },
    after: { name: 'This file', text: target.file.text, score },
    rules,
    rows,
    dropped: droppedTasks(trials),
  };
}

export async function compareVersions(evaluation: Evaluation, other: OtherVersion, older: Version): Promise<Findings> {
  const { context, set, evaluator } = evaluation;
  const { target, options, budget } = context;
  const sides = { evaluator, before: older, after: { text: target.text } };
  const all = allTasks(set.sets);
  const needs = new Map(
    set.tested.map(({ text, edit }) => [text, edit ? TASKS_OF_A_RULE.edited : older.text === null ? 3 : 2]),
  );
  const spare = Math.min(COMPARISON_CALLS.spare, budget.left / 4);
  const tasks = fixedTasks(evaluation) ?? pickTasks(needs, taskPool(all), [], Math.floor((budget.left - spare) / 2.2));
  const pairs = await runPairs(sides, tasks, budget);
  if (!pairs) throw new MeasureError(MORE_CALLS);
  const [before, after] = [sideOf(pairs, 'before'), sideOf(pairs, 'after')];
  refuseUnmeasured(context, set, after);

  // An edit is judged where it could have an effect. The rules that it left alone would only drown that.
  const edited = options.evalDataset ? [] : textsOf(set.tested.filter(({ edit }) => edit));
  const fair = pairs.filter((pair) => !pair.before.objection);
  const comparison = compare(edited.length ? fair.filter(byRules(edited)) : fair, byRow, LEVEL);
  const held = await confirmSuspects(
    { sides, rules: textsOf(set.tested).filter((rule) => tally(rule, before).total), tasks: all, budget },
    { before, after },
  );
  const required = all.filter(({ mustPass }) => mustPass);
  const mustPass = required.length ? await confirmFailures(sides, required, after, budget) : undefined;
  if (budget.ranOut || mustPass?.toSettle) throw new MeasureError(mustPass?.toSettle ?? MORE_CALLS);

  const gates = [
    ...(comparison
      ? [{ name: 'no_regression', passed: comparison.gain.high >= 0, detail: describeGain(comparison) }]
      : []),
    {
      name: 'rules_hold',
      passed: !held.broken.length,
      detail: held.broken.length ? `now broken: ${oneLine(held.broken.join(' '), 400)}` : 'no rule broke',
    },
    ...(mustPass ? [mustPass.gate] : []),
  ];
  const { low = 0, high = 0 } = comparison?.gain ?? {};
  const outcome = high < 0 || held.broken.length ? 'worse' : low > 0 ? 'better' : 'no clear difference';
  // One broken rule makes an edit worse, whatever it gains on the others.
  const reason = held.broken.length ? `, because ${count(held.broken.length, 'rule')} broke` : '';
  const scope = edited.length ? ` on the ${count(edited.length, 'rule')} that changed` : '';
  const figure = comparison ? `${reason ? '. The difference is' : ', at'} ${describeGain(comparison)}${scope}` : '';
  const rows = taskRows(before, after);
  const score = scoreOf(evaluation, after);
  const summary = `The file scores ${points(score)} on ${count(rows.length, 'task')}; against "${other.name}" that is ${outcome}${reason}${figure}.`;
  return {
    ...NO_FINDINGS,
    verdict: { outcome, summary, exitCode: EXIT.ok },
    gates,
    before: { name: other.name, text: other.fileText ?? '', score: scoreOf(evaluation, before) },
    after: { name: 'This file', text: target.file.text, score },
    comparison,
    rules: ruleRows(target, set, held, { own: 'after', broken: held.broken }).map((row) =>
      older.text === null ? markedIfNeedless(row) : row,
    ),
    rows,
    dropped: droppedTasks(before),
  };
}

function markedIfNeedless(row: RuleRow): RuleRow {
  return row.before && row.before.kept === row.before.total ? { ...row, note: 'kept without the file too' } : row;
}

/** The mean over the rules, however many trials each had. With rows that the user wrote or named, the mean over the tasks. */
function scoreOf({ context, set }: Evaluation, trials: GradedTrial[]): number {
  if (!context.options.evalDataset && set.inOrder.every(isGenerated)) return meanOverRules(textsOf(set.tested), trials);
  const byTask = groupBy(
    trials.filter(({ grade }) => grade),
    ({ task }) => task.key,
  );
  return mean([...byTask.values()].map((repeats) => mean(repeats.map(({ grade }) => grade?.score ?? 0))));
}
