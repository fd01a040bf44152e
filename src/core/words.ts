/** Scripts that are written without spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** The segmenter takes time that grows with the square of its input. */
const PIECE = /.{1,400}/gsu;

let segmenter: Intl.Segmenter | undefined;

/** Lower-case words in any script, without punctuation, for comparing texts. */
export function words(text: string): string[] {
  return (text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap(segments);
}

/** As a reader would count them: `src/a.ts` and `date-fns` are one word each. */
export function wordCount(text: string): number {
  return (text.match(/\S+/g) ?? []).flatMap(segments).length;
}

/** Every run of `length` words, each as one string. */
export function phrasesOf(all: string[], length: number): string[] {
  return all.slice(length - 1).map((_, at) => all.slice(at, at + length).join(' '));
}

function segments(run: string): string[] {
  if (!UNSPACED.test(run)) return [run];
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
  return (run.match(PIECE) ?? [])
    .flatMap((piece) => [...(segmenter?.segment(piece) ?? [])])
    .flatMap(({ segment, isWordLike }) => (isWordLike ? segment : []));
}

/** The share of their words that two texts have in common, from 0 to 1. */
export function likeness(one: Set<string>, other: Set<string>): number {
  const shared = [...one].filter((word) => other.has(word)).length;
  return shared / Math.max(1, one.size + other.size - shared);
}

export function wordSet(text: string): Set<string> {
  return new Set(words(text));
}

/** The first of these paths or commands that a text names as a whole, and not as a part of a longer one. */
export function firstNamed(text: string, names: string[]): string | undefined {
  return names.find((name) =>
    text
      .split(name)
      .some((after, at, parts) => at > 0 && !/[\w/.-]$/.test(parts[at - 1] ?? '') && !/^[.:]?[\w-]/.test(after)),
  );
}
