import { sum } from '../../core/lists.ts';
import { isActivation, textsOf } from '../../core/rule.ts';
import { count } from '../../core/text.ts';
import { requestsFor } from '../../core/trial.ts';
import type { HoldoutResult } from '../../gates/holdout.ts';
import { LOOKS, proveGain, proveNoLoss, SHRINK_LOOK } from '../../gates/holdout.ts';
import { checkMustPass } from '../../gates/must-pass.ts';
import type { Pair } from '../../gates/pairs.ts';
import { byRules, sideOf, totalGain } from '../../gates/pairs.ts';
import type { Evidence } from '../../gates/recheck.ts';
import { recheck } from '../../gates/recheck.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import { measured } from '../../grading/graded.ts';
import { allTasks, seenTasks } from '../../tasks/split.ts';
import { UNTESTED } from '../prepare/choose-rules.ts';
import type { Finalist } from './finalist.ts';
import { TRIALS_WITHOUT_FILE } from './plan.ts';
import type { Surveyed } from './surveyed.ts';
import { openHoldout } from './unseen.ts';

export interface Proof extends HoldoutResult {
  /** Every trial of each side since the survey began, but for those of the search. */
  evidence: Evidence;
  /** The rules that the rewrite broke. */
  broken: string[];
  /** For a shrunk text: holdout tasks, run with no file at all. */
  withoutFile?: GradedTrial[];
}

/** The text and its mended rules are fixed by now: the holdout, then the other rules, then the `must_pass` rows. */
export async function prove(surveyed: Surveyed, { text, mended, audit: audited }: Finalist): Promise<Proof> {
  const { context, set, evaluator, trials, budgetFor } = surveyed;
  const { target, options, budget, emit } = context;
  const untried = {
    rulings: [],
    pairs: [],
    evidence: { before: trials, after: [] },
    broken: [],
  };
  if (!audited.gate.passed) return untried;
  const sides = { evaluator, before: { text: target.text }, after: { text } };
  const isShrink = options.goal === 'shrink';
  // A shorter text answers for every rule, also for those that the survey had no room for.
  const rules = isShrink
    ? textsOf(set.rules).filter((rule) => (set.untested.get(rule) ?? UNTESTED.noCalls) === UNTESTED.noCalls)
    : mended;

  emit({ type: 'stage', text: 'Testing on unseen tasks' });
  const holdoutBudget = budgetFor('holdout');
  const unseen = await openHoldout(
    context,
    set,
    isShrink ? SHRINK_LOOK.pairs : (LOOKS.at(-1)?.pairs ?? 0),
    holdoutBudget,
  );
  const holdout = { sides, rules, unseen, share: options.unattended?.share ?? 1, budget: holdoutBudget };
  const test = await (isShrink ? proveNoLoss(holdout, options.maxLoss) : proveGain(holdout, options.minImprovement));
  const evidence = { before: [...trials, ...sideOf(test.pairs, 'before')], after: sideOf(test.pairs, 'after') };
  const proof: Proof = { ...untried, ...test, evidence };
  const stands = () => proof.rulings.every(({ gate }) => gate.passed);

  const required = allTasks(set.sets).filter(({ mustPass }) => mustPass);
  if (stands()) {
    emit({ type: 'stage', text: 'Rechecking the other rules' });
    const others = textsOf(set.tested).filter((rule) => !mended.includes(rule));
    const check = {
      sides,
      rules: others,
      tasks: seenTasks(set.sets),
      budget: budgetFor('recheck'),
    };
    const { ruling, broken, before, after } = await recheck(
      check,
      evidence,
      isShrink ? undefined : summedGain(mended, test.pairs),
    );
    Object.assign(proof, { rulings: [...proof.rulings, ruling], broken, evidence: { before, after } });
  }
  if (stands() && required.length) {
    emit({ type: 'stage', text: `Running ${count(required.length, 'must_pass row')}` });
    proof.rulings.push(await checkMustPass(sides, required, budget));
  }
  if (!isShrink || !test.pairs.length) return proof;
  emit({ type: 'stage', text: 'Trying some tasks with no file' });
  const sample = sideOf(test.pairs, 'after').flatMap(({ task }) =>
    task.rules.some(isActivation) ? [] : { ...task, shouldActivate: undefined },
  );
  const withoutFile = await evaluator.evaluate(
    requestsFor({ text: null }, sample.slice(0, TRIALS_WITHOUT_FILE)),
    budget,
  );
  return { ...proof, withoutFile: measured(withoutFile) };
}

/** The gains of the mended rules on the holdout, in whole rules. */
export function summedGain(mended: string[], pairs: Pair[]): number {
  return sum(
    mended.map((rule) => totalGain(pairs, byRules([rule])) / Math.max(1, pairs.filter(byRules([rule])).length)),
  );
}
