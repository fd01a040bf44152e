import { rankBy } from '../core/lists.ts';
import { byteSize, grouped } from '../core/text.ts';
import type { Candidate } from './candidate.ts';
import type { Engine, Search, Standing } from './engine.ts';
import { FIRST_LOOK } from './engine.ts';
import { type FailedTrial, failuresIn } from './rewrite-prompt.ts';
import { lead, validate } from './validation.ts';

/** How much of the text each of a round's rewrites aims to keep. */
const AIMS = [0.45, 0.6, 0.8];
/** A round that cuts less than this share is the last. */
const WORTH_ANOTHER_ROUND = 0.1;
/** The screen is short and noisy, so it drops only what is plainly worse; the holdout decides. */
const PLAIN_LOSS = 0.06;

/** Looks for the shortest text that does as well as the seed. */
export const shrink: Engine = {
  name: 'shrink',
  leastCalls: ({ train, cost }) => AIMS.length + cost(Math.min(train, FIRST_LOOK)),
  search: condense,
};

async function* condense(search: Search): AsyncIterable<Standing> {
  const { seed, proposer, cost, remaining } = search;
  // The seed has been on these already.
  const screen = search.train.slice(0, FIRST_LOOK);
  await validate(search, [seed], screen);
  const finalists: Candidate[] = [];
  let failures: FailedTrial[] = [];
  for (let round = 1, fruitless = 0; fruitless < 2 && remaining() >= AIMS.length + cost(screen); round++) {
    const parent = finalists[0] ?? seed;
    const size = byteSize(parent.text);
    const children = await proposer.propose(
      AIMS.map((share) => ({
        role: 'mutate',
        parent,
        label: 'Cut repeats and filler',
        aim: `Strategy: condense. Make the text shorter without changing what the agent does: merge repeats, and cut filler, pleasantries, and reasons or examples that a rule does not need. Keep every rule, command, path and number. Aim for about ${Math.round(size * share)} bytes, and stop short of that rather than lose a rule.${failures.length ? ' The failures come from a shorter version that went too far: keep what they needed.' : ''}`,
        failures,
        wholeText: true,
      })),
    );
    const shorter = children.flatMap((child) =>
      child && byteSize(child.text) < size * (parent === seed ? 1 : 0.95) ? child : [],
    );
    failures = [];
    const shortestFirst = rankBy(shorter, ({ text }) => -byteSize(text));
    for (const child of shortestFirst) {
      if (remaining() < cost(screen)) break;
      await validate(search, [child], screen);
      const { mean, error } = lead(child, seed);
      if (mean >= -Math.max(PLAIN_LOSS, Math.min(error, 2 * PLAIN_LOSS))) {
        // The longer ones follow it, untried, in case the audit finds that it lost a rule.
        finalists.unshift(...shortestFirst.filter((other) => other === child || !other.val));
        break;
      }
      failures = failuresIn(child.val ?? []);
      proposer.rejected.push(`${child.reason} (the agent did worse)`);
    }
    const best = byteSize((finalists[0] ?? seed).text);
    yield {
      finalists: [...finalists],
      summary: `Round ${round}: ${grouped(byteSize(seed.text))} to ${grouped(best)} bytes`,
    };
    if (finalists.length && best > size * (1 - WORTH_ANOTHER_ROUND)) return;
    if (!finalists.length) fruitless++;
  }
}
