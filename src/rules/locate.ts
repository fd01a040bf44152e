import { rankBy } from '../core/lists.ts';
import type { Passage } from '../core/rule.ts';
import { LEAST_LIKENESS } from '../core/rule.ts';
import { likeness, wordSet, words } from '../core/words.ts';

/** A text that rules are listed from: the target's own, or that of a file which it imports. */
export interface RuleText {
  text: string;
  importPath?: string;
}

/** Finds quotes in texts, whatever the model did to their spacing, letter case and Markdown. */
export function quoteFinder(texts: RuleText[]): (quoted: string, exactly?: boolean) => Passage | undefined {
  const indexed = texts.map(({ text, importPath }) => {
    const lines = text.split('\n').map(words);
    const lineOfWord = lines.flatMap((line, at) => line.map(() => at + 1));
    return { importPath, sets: lines.map((line) => new Set(line)), lineOfWord, joined: ` ${lines.flat().join(' ')} ` };
  });
  return (quoted, exactly = false) => {
    const wanted = words(quoted);
    if (!wanted.length) return undefined;
    for (const { importPath, joined, lineOfWord } of indexed) {
      const offset = joined.indexOf(` ${wanted.join(' ')} `);
      if (offset < 0) continue;
      const start = joined.slice(0, offset + 1).split(' ').length - 2;
      return { importPath, first: lineOfWord[start] ?? 1, last: lineOfWord[start + wanted.length - 1] ?? 1 };
    }
    const parts = exactly ? [] : [quoted, ...quoted.split(/\n|…|\.\.\./)].map(wordSet);
    const near = indexed.flatMap(({ importPath, sets }) =>
      sets.map((line, at) => ({ importPath, at, fit: Math.max(0, ...parts.map((part) => likeness(part, line))) })),
    );
    const [best] = rankBy(
      near.filter(({ fit }) => fit >= LEAST_LIKENESS),
      ({ fit }) => fit,
    );
    return best && { importPath: best.importPath, first: best.at + 1, last: best.at + 1 };
  };
}
