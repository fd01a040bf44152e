import { diffArrays } from 'diff';
import { blockStarts } from '../core/markdown.ts';
import { endOf } from '../core/text.ts';
import { words } from '../core/words.ts';

/** A list item, a heading, a paragraph's sentence lines or a fenced piece of code, and the blank lines before it. */
export interface Block {
  gap: string;
  body: string;
  /** Where the body starts in its text, from 1. */
  line: number;
}

/** What became of one block of a text in a rewrite of it. */
export interface Fate {
  /** Undefined if the rewrite has nothing in its place. */
  becomes?: Block;
  /** New blocks that stand before it. */
  inserted: Block[];
}

/** Past this, a hunk is a rewrite of its own and is paired in order. */
const MOST_ALIGNED = 10_000;

/** White space at the end of the text belongs to no block. */
export function toBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  const starts = blockStarts(text);
  let gap = '';
  for (const [at, line] of text.trimEnd().split('\n').entries()) {
    const last = blocks.at(-1);
    if (!line.trim()) {
      gap += `${line}\n`;
      continue;
    }
    if (last && !starts.has(at)) last.body += `\n${gap}${line}`;
    else blocks.push({ gap, body: line, line: at + 1 });
    gap = '';
  }
  return blocks;
}

/** A text that ends the way `like` does. */
export function fromBlocks(blocks: Block[], like: string): string {
  return blocks.map(({ gap, body }) => gap + body).join('\n') + endOf(like);
}

/** One fate for each block of `before`, and a last one for what was added at the end. */
export function fatesOf(before: Block[], after: Block[]): Fate[] {
  const fates: Fate[] = [];
  let inserted: Block[] = [];
  let removed: Block[] = [];
  let added: Block[] = [];
  const settle = (becomes?: Block) => {
    fates.push({ becomes, inserted });
    inserted = [];
  };
  const closeHunk = () => {
    for (const [old, next] of align(removed, added)) {
      if (old) settle(next);
      else if (next) inserted.push(next);
    }
    [removed, added] = [[], []];
  };
  for (const part of diffArrays(before, after, { comparator: (a, b) => a.body === b.body })) {
    if (part.removed) removed.push(...part.value);
    else if (part.added) added.push(...part.value);
    else {
      closeHunk();
      for (const block of part.value) settle(block);
    }
  }
  closeHunk();
  settle();
  return fates;
}

/** The share of a block's words that `others` have. */
export function coverage(block: Block, others: Block[]): number {
  const own = new Set(words(block.body));
  const theirs = new Set(others.flatMap(({ body }) => words(body)));
  return own.size ? [...own].filter((word) => theirs.has(word)).length / own.size : 1;
}

type Link = [Block | undefined, Block | undefined];

/** Pairs as many old blocks with new ones as it can, in order, and among such pairings the most alike. */
function align(removed: Block[], added: Block[]): Link[] {
  const [short, long] = removed.length <= added.length ? [removed, added] : [added, removed];
  const link = (mine: Block | undefined, theirs: Block): Link => (short === removed ? [mine, theirs] : [theirs, mine]);
  if (short.length === long.length || short.length * long.length > MOST_ALIGNED)
    return long.map((block, at) => link(short[at], block));
  // best[n] is the best way to pair the first n short blocks with the long ones seen so far.
  let best: ({ worth: number; links: Link[] } | undefined)[] = [{ worth: 0, links: [] }];
  for (const block of long) {
    const before = best;
    best = Array.from({ length: short.length + 1 }, (_, paired) => {
      const [skip, take, mine] = [before[paired], before[paired - 1], short[paired - 1]];
      const worth = take && mine ? take.worth + coverage(mine, [block]) + coverage(block, [mine]) : -1;
      if (take && worth > (skip?.worth ?? -1)) return { worth, links: [...take.links, link(mine, block)] };
      return skip && { worth: skip.worth, links: [...skip.links, link(undefined, block)] };
    });
  }
  return best[short.length]?.links ?? [];
}
