import { groupBy, mean, rankBy, uniqueBy } from '../../core/lists.ts';
import { replacedBy, textsOf } from '../../core/rule.ts';
import type { Evidence } from '../../gates/recheck.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import type { Tally } from '../../grading/tally.ts';
import { isBroken, tally } from '../../grading/tally.ts';
import type { Target } from '../../targets/target.ts';
import { UNTESTED } from '../prepare/choose-rules.ts';
import type { TestSet } from '../prepare/test-set.ts';
import type { DroppedTask, RuleRow } from './result.ts';
import { shownAnswer, shownTask } from './result.ts';

const ORDER: RuleRow['status'][] = ['newly broken', 'broken', 'mended', 'kept', 'replaced', 'not tested'];

interface Outcomes {
  /** The side that is the user's file, and whose trials decide a rule's status. */
  own?: keyof Evidence;
  mended?: string[];
  /** Kept before, and broken after. */
  broken?: string[];
}

/** The rule table, broken rules first. */
export function ruleRows(target: Target, set: TestSet, evidence: Evidence, outcomes: Outcomes = {}): RuleRow[] {
  const { own = 'before', mended = [], broken = [] } = outcomes;
  const [beforeByRule, afterByRule] = [trialsByRule(evidence.before), trialsByRule(evidence.after)];
  const replaced = textsOf(replacedBy(mended, set.rules));
  const rows = set.rules.map(({ text, source, passage, edit, wish, lesson }): RuleRow => {
    const [earlier = [], later = []] = [beforeByRule.get(text), afterByRule.get(text)];
    const tallies = { before: tally(text, earlier), after: tally(text, later, earlier) };
    // A rule that was only rechecked has trials under the rewrite alone.
    const decisive = tallies[own].total ? tallies[own] : tallies.after;
    const measuredStatus = !decisive.total ? 'not tested' : isBroken(decisive) ? 'broken' : 'kept';
    const status = broken.includes(text) ? 'newly broken' : mended.includes(text) ? 'mended' : measuredStatus;
    const [failure] = tallies[status === 'newly broken' ? 'after' : own].failures;
    const whyNot = whyNotTested(text, earlier.length + later.length > 0, set, evidence);
    return {
      rule: text,
      source,
      edit,
      lesson,
      status: (edit === 'replaced' || replaced.includes(text)) && status === 'not tested' ? 'replaced' : status,
      file: passage && (passage.importPath ?? target.path),
      line: passage && passage.first + (passage.importPath ? 0 : (target.linesBefore ?? 0)),
      note:
        status === 'not tested'
          ? whyNot
          : (wish || (lesson && !passage)) && status === 'kept'
            ? 'the agent does this already'
            : undefined,
      before: countOf(tallies.before),
      after: countOf(tallies.after),
      example: failure && {
        ...shownTask(failure.trial.task),
        answer: shownAnswer(failure.trial.transcript),
        reason: failure.feedback,
      },
    };
  });
  const passedOver = set.passedOver.map(
    ({ lesson, reason }): RuleRow => ({
      rule: lesson.text,
      source: 'lesson',
      lesson,
      status: 'not tested',
      note: reason,
    }),
  );
  return rankBy([...rows, ...passedOver], ({ status }) => -ORDER.indexOf(status));
}

/** A dry run has no trial at all, and needs no reason. */
function whyNotTested(rule: string, hadTrials: boolean, set: TestSet, { before, after }: Evidence): string | undefined {
  if (set.untested.has(rule)) return set.untested.get(rule);
  if (hadTrials) return 'no answer came to it, or its tasks were unfair';
  if (!before.length && !after.length) return undefined;
  return textsOf(set.surveyed).includes(rule)
    ? UNTESTED.noCalls
    : 'with --want, it is checked only once a rewrite is proven';
}

/** The tasks that the judge threw out, on the original's answer. */
export function droppedTasks(original: GradedTrial[]): DroppedTask[] {
  return uniqueBy(
    original.filter(({ objection }) => objection),
    ({ task }) => task.key,
  ).flatMap(({ task, objection }) => (objection ? { ...shownTask(task), rules: task.rules, ...objection } : []));
}

/** Every rule counts alike, however many trials it had. */
export function meanOverRules(rules: string[], trials: GradedTrial[]): number {
  return mean(rules.map((rule) => tally(rule, trials)).flatMap(({ score, total }) => (total ? score : [])));
}

function trialsByRule(trials: GradedTrial[]): Map<string, GradedTrial[]> {
  const groups = groupBy(
    trials.flatMap((trial) => trial.task.rules.map((rule) => ({ rule, trial }))),
    ({ rule }) => rule,
  );
  return new Map([...groups].map(([rule, group]) => [rule, group.map(({ trial }) => trial)]));
}

function countOf({ kept, total }: Tally): RuleRow['before'] {
  return total ? { kept, total } : undefined;
}
