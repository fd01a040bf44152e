import type { Rule } from '../core/rule.ts';
import { LEAST_LIKENESS } from '../core/rule.ts';
import { likeness, wordSet } from '../core/words.ts';
import type { Block } from './blocks.ts';
import { fatesOf, fromBlocks, toBlocks } from './blocks.ts';

/** The blocks of `text`, a later version of `original`, by the rules whose passages they grew from. */
export function blocksByRule(original: string, text: string, rules: Rule[]): Map<number, Rule[]> {
  const blocks = toBlocks(original);
  const descendants = fatesOf(blocks, toBlocks(text)).flatMap(({ becomes }, at): [number, Rule[]][] => {
    const block = blocks[at];
    return block && becomes ? [[becomes.line, rules.filter((rule) => standsIn(rule, block))]] : [];
  });
  return new Map(descendants);
}

/**
 * The text with a wish in the user's own words: in the place of the rule that it contradicts, or else where it belongs.
 * Undefined where that rule shares its passage with others, so that only a model can take it out.
 */
export function withOwnWords(original: string, { wish, conflict }: Rule, rules: Rule[]): string | undefined {
  if (!wish) return undefined;
  const blocks = toBlocks(original);
  const replaced = conflict ? blocks.filter((block) => standsIn(conflict, block)) : [];
  const isAlone = (block: Block) => rules.every((rule) => rule.text === conflict?.text || !standsIn(rule, block));
  const isWhole = (block: Block) => likeness(wordSet(block.body), wordSet(conflict?.quote ?? '')) >= LEAST_LIKENESS;
  if (conflict && !(replaced.length === 1 && replaced.every(isAlone) && replaced.every(isWhole))) return undefined;

  const neighbour = replaced[0] ?? blocks.findLast(({ line }) => line <= (wish.afterLine ?? Number.POSITIVE_INFINITY));
  const bullet = /^[ \t]*[-*+] /.exec(neighbour?.body ?? '- ')?.[0] ?? '';
  const block = { gap: replaced[0]?.gap ?? (bullet ? '' : '\n'), body: bullet + asSentence(wish.words), line: 0 };
  blocks.splice(neighbour ? blocks.indexOf(neighbour) + 1 - replaced.length : 0, replaced.length, block);
  return fromBlocks(blocks, original);
}

function standsIn({ passage }: Rule, { line, body }: Block): boolean {
  return (
    passage !== undefined &&
    !passage.importPath &&
    passage.first < line + body.split('\n').length &&
    passage.last >= line
  );
}

/** A capital and a full stop, unless the first word may be a name such as `npm` that a rule starts with. */
function asSentence(wish: string): string {
  const opensWithVerb = /^(?:always|never|stop|use|do|don't|no|prefer|avoid|keep|write|run|answer|when|only)\b/.test(
    wish,
  );
  const capitalised = opensWithVerb ? wish.replace(/^./, (letter) => letter.toUpperCase()) : wish;
  return /[\p{sc=Latin}\p{N}`)"']$/u.test(capitalised) ? `${capitalised}.` : capitalised;
}
