import { type Block, coverage, fatesOf, fromBlocks, toBlocks } from './blocks.ts';

/** A block whose words are this well covered elsewhere was moved or merged, not dropped. */
const MOSTLY = 0.7;

/**
 * Puts back each block that a rewrite left out with nothing in its place. Models drop lines by accident,
 * and finding that out from a diff costs no trial.
 */
export function restoreDropped(before: string, after: string): string {
  const old = toBlocks(before);
  const rewritten = toBlocks(after);
  const known = new Set(old.map(({ body }) => body));
  const fresh = rewritten.filter(({ body }) => !known.has(body));
  const survives = (block: Block) =>
    rewritten.some(({ body }) => body === block.body) || fresh.some((other) => coverage(block, [other]) >= MOSTLY);
  const fates = fatesOf(old, rewritten);
  const dropped = old.map((block, at) => (fates[at]?.becomes || survives(block) ? undefined : block));
  if (!dropped.some(Boolean)) return after;
  // After a restored block, the blank lines are those of the old text.
  const blocks = fates.flatMap(({ inserted, becomes }, at) => {
    const kept = becomes && dropped[at - 1] && !inserted.length ? { ...becomes, gap: old[at]?.gap ?? '' } : becomes;
    return [...inserted, kept ?? dropped[at] ?? []].flat();
  });
  return fromBlocks(blocks, before);
}

/**
 * Applies what `other` changed in `base` to `first`, another rewrite of it, with no model call.
 * Where both changed a block, `first` wins. Undefined if they clash on most of what `other` changed.
 */
export function mergeRewrites(base: string, first: string, other: string): string | undefined {
  const old = toBlocks(base);
  const ourBlocks = toBlocks(first);
  const ours = fatesOf(old, ourBlocks);
  const theirs = fatesOf(old, toBlocks(other));
  const isNew = (block: Block) =>
    !ourBlocks.some(
      (own) =>
        own.body === block.body ||
        (coverage(block, [own]) > 0.9 && coverage(own, [block]) > 0.9 && !old.some(({ body }) => body === own.body)),
    );
  let [taken, clashes] = [0, 0];
  const blocks = ours.flatMap(({ inserted, becomes }, at) => {
    const { inserted: offered = [], becomes: alternative } = theirs[at] ?? {};
    const original = old[at]?.body;
    const theyChanged = alternative?.body !== original && alternative?.body !== becomes?.body;
    // A block that they only moved stays where it is.
    const moved = !alternative && other.includes(original ?? '');
    const take = theyChanged && !moved && becomes?.body === original;
    const added = offered.filter(isNew);
    taken += added.length + Number(take);
    clashes += Number(theyChanged && !moved && !take);
    const kept = take ? alternative : becomes;
    // The blank lines after their new block are theirs too.
    return [...inserted, ...added, ...(kept ? [{ ...kept, gap: (added.length ? alternative : kept)?.gap ?? '' }] : [])];
  });
  return clashes > taken + 1 ? undefined : fromBlocks(blocks, base);
}
