import { mean } from '../../core/lists.ts';
import { textsOf } from '../../core/rule.ts';
import type { SearchResult } from '../../engines/engine.ts';
import { sideOf } from '../../gates/pairs.ts';
import { summedLoss } from '../../gates/recheck.ts';
import { isBroken, tally } from '../../grading/tally.ts';
import type { Target } from '../../targets/target.ts';
import { sizesOf } from '../../tasks/split.ts';
import type { Findings, Verdict } from '../result/result.ts';
import { NO_FINDINGS, taskRows } from '../result/result.ts';
import { droppedTasks, meanOverRules, ruleRows } from '../result/rule-rows.ts';
import type { Finalist } from './finalist.ts';
import type { Proof } from './proof.ts';
import { summedGain } from './proof.ts';
import type { Surveyed } from './surveyed.ts';
import { decideVerdict } from './verdict.ts';

/** What `evolve` found, when no rewrite reached the proof. */
export function unchangedFindings(
  { context: { target }, set, trials }: Surveyed,
  verdict: Verdict,
  found?: SearchResult,
): Findings {
  const score = meanOverRules(textsOf(set.tested), trials);
  return {
    ...NO_FINDINGS,
    ...versions(target, target.text, score, score),
    verdict,
    sizes: sizesOf(set.sets),
    rules: ruleRows(target, set, { before: trials, after: [] }),
    dropped: droppedTasks(trials),
    rows: taskRows(trials, []),
    changes: found?.tried ?? [],
    steps: found?.steps ?? 0,
  };
}

export function provenFindings(surveyed: Surveyed, found: SearchResult, finalist: Finalist, proof: Proof): Findings {
  const { context, set, gates } = surveyed;
  const { target, options } = context;
  const { comparison, pairs, evidence, broken, withoutFile } = proof;
  const rulings = [...gates.check(finalist.text).map((gate) => ({ gate })), finalist.audit, ...proof.rulings];
  const { before, after } =
    options.goal === 'shrink' && comparison ? comparison : estimateScores(surveyed, finalist.mended, proof);
  const verdict = decideVerdict(rulings, {
    goal: options.goal,
    mended: finalist.mended.length,
    comparison,
    gain: after - before,
  });
  const isAccepted = verdict.outcome === 'accepted';
  return {
    ...versions(target, finalist.text, before, after),
    verdict,
    gates: rulings.map(({ gate }) => gate),
    sizes: sizesOf(set.sets),
    comparison,
    rules: ruleRows(target, set, evidence, { mended: isAccepted ? finalist.mended : [], broken }),
    dropped: droppedTasks(evidence.before),
    rows: pairs.length ? taskRows(sideOf(pairs, 'before'), sideOf(pairs, 'after')) : taskRows(evidence.before, []),
    changes: [...finalist.changes, ...found.tried],
    steps: found.steps,
    added: finalist.audit.added,
    needsReview:
      !context.chooseLessons &&
      set.rules.some(({ text, lesson, passage }) => lesson && !passage && finalist.mended.includes(text)),
    withoutFile: withoutFile && {
      passed: withoutFile.filter(({ grade }) => grade?.passed).length,
      total: withoutFile.length,
    },
  };
}

export function versions(
  target: Target,
  text: string,
  before?: number,
  after?: number,
): Pick<Findings, 'before' | 'after'> {
  return {
    before: { name: 'Baseline', text: target.file.text, score: before },
    after: { name: 'Evolved', text: target.render(text), score: after },
  };
}

/**
 * The whole file's scores, as means over its tested rules. The survey picked the mended rules for failing, so theirs
 * come from the holdout alone. The others count as unchanged until they are rechecked.
 */
function estimateScores(
  { set }: Surveyed,
  mended: string[],
  { pairs, evidence }: Proof,
): { before: number; after: number } {
  const others = textsOf(set.tested).filter((rule) => !mended.includes(rule));
  const fresh = pairs.length ? sideOf(pairs, 'before') : evidence.before;
  // With a wish there was no survey, so the recheck is all that is known of the others.
  const known = (rule: string) => (tally(rule, evidence.before).total ? evidence.before : evidence.after);
  const tallies = [...mended.map((rule) => tally(rule, fresh)), ...others.map((rule) => tally(rule, known(rule)))];
  const scores = tallies.flatMap(({ score, total }) => (total ? score : []));
  const rechecked = others.filter(
    (rule) => tally(rule, evidence.after).total && !isBroken(tally(rule, evidence.before)),
  );
  const gain = summedGain(mended, pairs) - summedLoss(rechecked, evidence).loss;
  return { before: mean(scores), after: Math.max(0, Math.min(1, mean(scores) + gain / Math.max(1, scores.length))) };
}
