import { mergeRewrites } from '../block-merge.ts';
import type { Candidate } from '../candidate.ts';
import { crossOver } from '../crossover.ts';
import type { Search } from '../engine.ts';

/**
 * Joins two descendants of `base`: by their diffs where that works, and by a model where they clash or outgrow
 * the allowance. Undefined if neither gives a text that passes the static gates.
 */
export async function merge(
  search: Search,
  base: Candidate,
  first: Candidate,
  second: Candidate,
  spare: number,
): Promise<Candidate | undefined> {
  const text = mergeRewrites(base.text, first.text, second.text);
  if (text === first.text) return first;
  if (text && !search.proposer.objection(text))
    return { text, reason: 'Merged the changes above', parents: [first, second] };
  return search.remaining() > spare ? crossOver(search, first, second) : undefined;
}
