import { groupBy } from '../core/lists.ts';
import type { Block, Fate } from './blocks.ts';
import { coverage, fatesOf, fromBlocks, toBlocks } from './blocks.ts';

/** A block whose words are this well covered elsewhere was moved or merged, not dropped. */
const MOSTLY = 0.7;

/**
 * A rewrite for one rule, without what it did in passing: blocks that it dropped with nothing in their place and,
 * if it has a change of its own to show, changes to `others`. A diff finds both, and costs no trial.
 */
export function confine(
  before: string,
  after: string,
  isOthers: (block: Block) => boolean,
  mayDrop = (_block: Block) => false,
): string {
  const old = toBlocks(before);
  const rewritten = toBlocks(after);
  const fresh = rewritten.filter(({ body }) => !old.some((block) => block.body === body));
  const survives = (block: Block) =>
    rewritten.some(({ body }) => body === block.body) || fresh.some((other) => coverage(block, [other]) >= MOSTLY);
  const fates = fatesOf(old, rewritten).map((fate, at) => ({ ...fate, was: old[at] }));
  const changed = fates.filter(({ was, becomes }) => was && becomes && was.body !== becomes.body);
  const stray = changed.filter(({ was }) => was && isOthers(was));
  const hasOwnChange = changed.length > stray.length || fates.some(({ inserted }) => inserted.length);
  const undone = new Set([
    ...(hasOwnChange ? stray : []),
    ...fates.filter(({ was, becomes }) => was && !becomes && !survives(was) && !mayDrop(was)),
  ]);
  if (!undone.size) return after;
  const blocks = fates.flatMap((fate, at) => {
    const { inserted, was, becomes } = fate;
    // After a block that is put back, the blank lines are those of the old text.
    const followsUndone = undone.has(fates[at - 1] as typeof fate) && !inserted.length;
    const kept = undone.has(fate) ? was : becomes && followsUndone ? { ...becomes, gap: was?.gap ?? '' } : becomes;
    return [...inserted, ...(kept ? [kept] : [])];
  });
  return fromBlocks(blocks, before);
}

/** Applies what `theirs` changed in `base` to `ours`, another version of it. Undefined if both changed one block. */
export function mergeTexts(base: string, ours: string, theirs: string): string | undefined {
  if (ours === base) return theirs;
  const old = toBlocks(base);
  const [ourFates, theirFates] = [ours, theirs].map((text) => fatesOf(old, toBlocks(text))) as [Fate[], Fate[]];
  const ourAdditions = new Set(ourFates.flatMap(({ inserted }) => inserted.map(({ body }) => body)));
  const blocks: Block[] = [];
  for (const [at, { inserted, becomes }] of ourFates.entries()) {
    const { inserted: offered, becomes: alternative } = theirFates[at] as Fate;
    const original = old[at]?.body;
    const theyChanged = alternative?.body !== original && alternative?.body !== becomes?.body;
    if (theyChanged && becomes?.body !== original) return undefined;
    const added = offered.filter(({ body }) => !ourAdditions.has(body));
    const kept = theyChanged ? alternative : becomes;
    // The blank lines after their new block are theirs too.
    blocks.push(
      ...inserted,
      ...added,
      ...(kept ? [{ ...kept, gap: ((added.length && alternative) || kept).gap }] : []),
    );
  }
  return fromBlocks(blocks, ours);
}

/** The blocks that a rewrite took out and put in. */
export function blocksChanged(before: string, after: string): { removed: string[]; added: string[] } {
  const [old, now] = [before, after].map((text) => toBlocks(text).map(({ body }) => body)) as [string[], string[]];
  return { removed: old.filter((body) => !now.includes(body)), added: now.filter((body) => !old.includes(body)) };
}

/** One block that a rewrite put in before block `at` of the old text, or that it changed or took out there. */
export interface Edit {
  at: number;
  removed?: Block;
  added?: Block;
}

export function editsBetween(before: string, after: string): Edit[] {
  const old = toBlocks(before);
  return fatesOf(old, toBlocks(after)).flatMap(({ inserted, becomes }, at) => [
    ...inserted.map((added) => ({ at, added })),
    ...(old[at]?.body === becomes?.body ? [] : [{ at, removed: old[at], added: becomes }]),
  ]);
}

/** The old text with some of its edits, given in their order. */
export function withEdits(before: string, edits: Edit[]): string {
  const byPlace = groupBy(edits, ({ at }) => at);
  const blocks = [...toBlocks(before), undefined].flatMap((block, at) => {
    const here = byPlace.get(at) ?? [];
    return [
      ...here.flatMap(({ added }) => added ?? []),
      ...(block && !here.some(({ removed }) => removed) ? [block] : []),
    ];
  });
  return edits.length ? fromBlocks(blocks, before) : before;
}
