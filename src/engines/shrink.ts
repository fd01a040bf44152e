import { quote } from '../calls/helper-prompt.ts';
import { settleAll } from '../core/errors.ts';
import { rankBy, uniqueBy } from '../core/lists.ts';
import { textsOf } from '../core/rule.ts';
import { byteSize, count, grouped } from '../core/text.ts';
import type { FailedTrial } from '../grading/tally.ts';
import { isBroken, tally } from '../grading/tally.ts';
import { sampleRules, untilSettled } from '../rules/survey.ts';
import type { Change, Engine, Search, SearchResult } from './engine.ts';
import { changeOf } from './engine.ts';

/** How much of the text each of a round's rewrites aims to keep. */
const AIMS = [0.45, 0.6, 0.8];
const ROUNDS = 2;

/** Looks for the shortest text under which no rule breaks. The screen is short; the holdout decides. */
export const shrink: Engine = { name: 'shrink', search: condense };

async function condense(search: Search): Promise<SearchResult> {
  const { original, surveyed, tasks, evaluator, budget } = search;
  const rules = textsOf(search.rules).filter((rule) => !isBroken(tally(rule, surveyed)));
  const tried: Change[] = [];
  let failures: FailedTrial[] = [];
  let steps = 0;
  while (steps < ROUNDS && budget.allows(AIMS.length)) {
    steps++;
    const reasons = tried.map(({ leftOut }) => `A shorter version: ${leftOut}`);
    const rewrites = await settleAll(
      AIMS.map((share) =>
        search.propose({
          role: 'mutate',
          text: original,
          aim: aimFor(search, share),
          failures,
          tried: [...new Set(reasons)],
          wholeText: true,
        }),
      ),
    );
    const distinct = uniqueBy(
      rewrites.filter((one) => one !== undefined),
      ({ text }) => text,
    );
    const candidates = rankBy(distinct, ({ text }) => -byteSize(text)).flatMap((rewrite) => {
      const change = changeOf([], original, rewrite, search.objection(rewrite.text));
      if (change.leftOut) tried.push(change);
      return change.leftOut ? [] : { text: rewrite.text, mended: [], changes: [change] };
    });
    for (const [at, { text, changes }] of candidates.entries()) {
      const trials = await sampleRules(
        { evaluator, version: { text }, rules, tasks, original: surveyed },
        untilSettled(1),
        budget,
      );
      // A rule that was cut short at one failure is left to the holdout.
      const broken = rules
        .map((rule) => tally(rule, trials, surveyed))
        .filter((one) => isBroken(one) && one.failures.length > 1);
      search.onProgress(
        `${grouped(byteSize(original))} to ${grouped(byteSize(text))} bytes: ${count(broken.length, 'rule')} broke`,
      );
      // The longer ones follow it, untried, in case the audit finds that it lost a rule.
      if (!broken.length) return { finalists: candidates.slice(at), tried, steps };
      failures = broken.flatMap((one) => one.failures);
      tried.push(
        ...changes.map((change) => ({ ...change, leftOut: `${count(broken.length, 'rule')} broke under it` })),
      );
    }
  }
  return { finalists: [], tried, steps };
}

function aimFor({ original: text, deadFacts }: Search, share: number): string {
  const mayGo = deadFacts.length
    ? `\nThe one exception: the project no longer has these, so drop them and what is said only of them. Keep any @import.\n${quote('excerpt', deadFacts.join('\n'))}`
    : '';
  return `Strategy: condense. Make the text shorter without changing what the agent does: merge repeats, and cut filler, pleasantries, and reasons or examples that a rule does not need. Keep every rule and number. Keep every name, path and command that stands in backticks exactly as it is, each one whole and in backticks. The owner must still be able to read and edit the file: keep the headings and labels that say what a command or a list is for, and write plain sentences. It has ${text.length} characters. Aim for about ${Math.round(text.length * share)}, but stay above that rather than lose any of this.${mayGo}`;
}
