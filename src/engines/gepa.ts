import { quote } from '../calls/helper-prompt.ts';
import { settleAll } from '../core/errors.ts';
import { rankBy, uniqueBy } from '../core/lists.ts';
import type { Rule } from '../core/rule.ts';
import { isActivation, textsOf } from '../core/rule.ts';
import { byteSize, count, oneLine } from '../core/text.ts';
import type { GradedTrial } from '../grading/graded.ts';
import type { Tally } from '../grading/tally.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { pickTasks, taskPool } from '../rules/pick.ts';
import type { TrialsWanted } from '../rules/survey.ts';
import { sampleRules, untilSettled } from '../rules/survey.ts';
import type { Block } from './blocks.ts';
import type { Engine, Search, SearchResult } from './engine.ts';
import { changeOf, mendableRules } from './engine.ts';
import { blocksChanged, confine, mergeTexts } from './merge.ts';
import { blocksByRule, withOwnWords } from './passages.ts';
import type { Rewrite } from './rewrite-reply.ts';

/** What the search does. The benchmark switches each part off, to show what it is worth. */
export interface MendPolicy {
  /** The most rewrites for one rule. */
  tries: number;
  /** The trials that a new wording gets. */
  trialsWanted: TrialsWanted;
  /** Whether a rewrite loses what it did to other rules in passing. */
  confines: boolean;
  /** Whether the search's own trials may show further rules to be broken. */
  keepsLooking: boolean;
}

/** A wording for one rule, and the text that it was written into. */
interface Fix {
  rule: Rule;
  base: string;
  rewrite: Rewrite;
  /** Its trials' verdict on the rule, once it has had them. */
  result?: Tally;
  leftOut?: string;
}

interface State {
  /** The original with every fix that held. */
  text: string;
  fixes: Fix[];
  /** For each rule, the trials in which it had its original wording. */
  evidence: Map<Rule, GradedTrial[]>;
  tries: Map<Rule, number>;
}

const SHOWN_FAILURES = 4;
/** A wording that does not settle its rule is still the best to be had if it gains this much. */
const WORTH_KEEPING = 0.35;
/** With less room than this, a fix must shorten other passages. */
const LEAST_ROOM = 20;
const MOST_ROUNDS = 12;

export const MEND_POLICY: MendPolicy = {
  tries: 5,
  trialsWanted: (counts) => (counts.failures.length >= 2 && isBroken(counts) ? 0 : untilSettled(3)(counts)),
  confines: true,
  keepsLooking: true,
};

/**
 * Finds the best wording for each broken rule by reflecting on its failures, and merges them. That is the part of GEPA
 * (Agrawal et al., 2025) that pays here: rules take the place of its Pareto front.
 */
export function gepaWith(policy: MendPolicy): Engine {
  return { name: 'gepa', search: (search) => mendRules(search, policy) };
}

async function mendRules(search: Search, policy: MendPolicy): Promise<SearchResult> {
  const { original, rules, surveyed, budget } = search;
  const state: State = {
    text: original,
    fixes: [],
    evidence: new Map(rules.map((rule) => [rule, surveyed])),
    tries: new Map(),
  };
  let steps = 0;
  for (; steps < MOST_ROUNDS; steps++) {
    const open = rules.filter((rule) => isOpen(rule, state) && (state.tries.get(rule) ?? 0) < policy.tries);
    const affordable = open.filter((_, at) => budget.allows(leastCallsFor(open.slice(0, at + 1), search)));
    if (!affordable.length) break;
    const fixes = await proposeFixes(affordable, state, search, policy);
    await tryFixes(fixes, state, search, policy);
    search.onProgress(`Round ${steps + 1}: ${count(standing(state).length, 'rule')} mended`);
  }
  keepPartialFixes(state, search);

  const toChange = ({ rule, base, rewrite, leftOut }: Fix) => changeOf([rule.text], base, rewrite, leftOut);
  const kept = standing(state);
  return {
    finalists: kept.length
      ? [{ text: state.text, mended: kept.map(({ rule }) => rule.text), changes: kept.map(toChange) }]
      : [],
    tried: state.fixes.filter(({ leftOut }) => leftOut).map(toChange),
    steps,
  };
}

function standing({ fixes }: State): Fix[] {
  return fixes.filter(({ leftOut }) => !leftOut);
}

function isOpen(rule: Rule, state: State): boolean {
  return (
    !standing(state).some((fix) => fix.rule === rule) &&
    mendableRules([rule], state.evidence.get(rule) ?? []).length > 0
  );
}

/** A rewrite for each rule, and its first trials. */
function leastCallsFor(rules: Rule[], { tasks, evaluator }: Search): number {
  return rules.length + evaluator.cost(pickTasks(new Map(rules.map(({ text }) => [text, 3])), taskPool(tasks), []));
}

/** One rewrite for each rule, side by side, so that every change is tied to its rule. */
async function proposeFixes(open: Rule[], state: State, search: Search, policy: MendPolicy): Promise<Fix[]> {
  const base = state.text;
  const free = search.allowance - byteSize(base);
  const room = free > 0 ? Math.floor(free / open.length) : free;
  const fixes = await settleAll(
    open.map(async (rule): Promise<Fix[]> => {
      const earlier = state.fixes.filter((fix) => fix.rule === rule);
      const seen = tally(rule.text, state.evidence.get(rule) ?? []).failures;
      const failures = uniqueBy([...(earlier.at(-1)?.result?.failures ?? []), ...seen], ({ trial }) => trial.task.key);
      state.tries.set(rule, (state.tries.get(rule) ?? 0) + 1);
      const ownWords = state.tries.get(rule) === 1 && withOwnWords(search.original, rule, search.allRules);
      if (ownWords)
        return [
          { rule, base: search.original, rewrite: { text: ownWords, why: 'Added your wish in your own words.' } },
        ];
      const rewrite = await search.propose({
        role: 'reflect',
        text: base,
        aim: aimFor(rule),
        failures: failures.slice(0, SHOWN_FAILURES),
        tried: earlier.map(
          (fix) => `"${oneLine(blocksChanged(fix.base, fix.rewrite.text).added.join(' '), 400)}" (${fix.leftOut})`,
        ),
        room: free >= LEAST_ROOM ? Math.max(room, LEAST_ROOM) : Math.min(0, free),
      });
      const mayConfine = rewrite && policy.confines && free >= LEAST_ROOM;
      const text = mayConfine ? confinedTo(rule, base, rewrite.text, search) : rewrite?.text;
      return text && text !== base ? [{ rule, base, rewrite: { ...rewrite, text } }] : [];
    }),
  );
  return fixes.flat();
}

function aimFor({ text, quote: quoted, wish, lesson, conflict }: Rule): string {
  const said = wish?.words ?? lesson?.quote;
  const background = [
    said && `They put it this way: "${oneLine(said, 300)}". Do not let it reach further than they mean.`,
    isActivation(text) &&
      'Only the description decides this. Make it name the kinds of request that the body serves, and no others. Widening it weakens no rule, but what it expressly rules out stays out.',
    conflict &&
      `It takes the place of the rule "${oneLine(conflict.text, 300)}"${conflict.quote ? `, which the text gives as "${oneLine(conflict.quote, 300)}"` : ''}. Take that rule out. That is the one exception to keeping their rules.`,
  ];
  return `The owner wants this, and the agent does not do it reliably:\n${quote('rules', text)}
${quoted ? `The text says it here: "${oneLine(quoted, 300)}".` : 'The text may not say it yet.'} ${background.filter(Boolean).join(' ')}
Work out why the agent failed: is the rule missing, vague, soft, or silent on when it applies? Then make the smallest change that mends this one rule. Reword the passage that has it, or else add one line where it belongs. Say what to do, and not only what to avoid. Leave every other line exactly as it is, even if a failure shows other faults: those are mended separately.`;
}

/** Other rules' passages, and other rules' fixes, stay as they are. Only a rule that a wish replaces may go. */
function confinedTo(rule: Rule, base: string, text: string, { original, allRules }: Search): string {
  const rulesAt = blocksByRule(original, base, allRules);
  const holds = ({ line }: Block, one: Rule | undefined) =>
    rulesAt.get(line)?.some((other) => other.text === one?.text) ?? false;
  const isOthers = (block: Block) =>
    rulesAt.get(block.line)?.length !== 0 && !holds(block, rule) && !holds(block, rule.conflict);
  return confine(base, text, isOthers, (block) => holds(block, rule.conflict));
}

/** Tries the fixes together in one text, and keeps those whose rules then hold. */
async function tryFixes(fixes: Fix[], state: State, search: Search, policy: MendPolicy): Promise<void> {
  const { evaluator, tasks, surveyed, budget } = search;
  const text = applyFixes(state.text, fixes, search);
  const onTrial = fixes.filter(({ leftOut }) => !leftOut);
  const limits = search.allRules.filter(({ limitOf }) => onTrial.some(({ rule }) => rule.text === limitOf));
  const rules = textsOf([...onTrial.map(({ rule }) => rule), ...limits]);
  const trials = await sampleRules(
    { evaluator, version: { text }, rules, tasks, original: surveyed },
    policy.trialsWanted,
    budget,
  );
  for (const fix of onTrial) {
    fix.result = tally(fix.rule.text, trials, surveyed);
    const { kept, total } = fix.result;
    const isUnmeasured = !total && policy.trialsWanted(fix.result) > 0;
    if (isBroken(fix.result) || isUnmeasured) fix.leftOut = `the agent kept the rule in ${kept} of ${total} trials`;
    const limit = tally(limits.find(({ limitOf }) => limitOf === fix.rule.text)?.text ?? '', trials);
    if (fix.leftOut || !isBroken(limit)) continue;
    // The next rewrite is shown these failures, and this wording is never fallen back on.
    fix.result = { ...limit, score: 0 };
    fix.leftOut = 'it reached too far: the agent applied it where it does not belong';
  }
  state.text = applyFixes(
    state.text,
    onTrial.filter(({ leftOut }) => !leftOut),
    search,
  );
  state.fixes.push(...fixes);
  for (const [rule, earlier] of policy.keepsLooking ? state.evidence : [])
    if (!onTrial.some((fix) => fix.rule === rule)) state.evidence.set(rule, [...earlier, ...trials]);
}

/** Merges fixes into a text, in order. One that does not fit is marked with the reason. */
function applyFixes(start: string, fixes: Fix[], { objection }: Search): string {
  let text = start;
  for (const fix of fixes) {
    const merged = mergeTexts(fix.base, text, fix.rewrite.text);
    fix.leftOut =
      merged === undefined ? "it clashed with another rule's change to the same passage" : objection(merged);
    if (merged !== undefined && !fix.leftOut) text = merged;
  }
  return text;
}

function keepPartialFixes(state: State, search: Search): void {
  for (const rule of search.rules.filter((one) => isOpen(one, state))) {
    const before = tally(rule.text, state.evidence.get(rule) ?? []).score;
    const gainOf = ({ result }: Fix) => (result?.score ?? 0) - before;
    const [best] = rankBy(
      state.fixes.filter((fix) => fix.rule === rule),
      gainOf,
    );
    if (best && gainOf(best) >= WORTH_KEEPING) state.text = applyFixes(state.text, [best], search);
  }
}
