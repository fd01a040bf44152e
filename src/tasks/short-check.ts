import { diffChars } from 'diff';
import { sum } from '../core/lists.ts';
import { CHECK_TYPES } from '../grading/checks/registry.ts';

/** promptfoo's kinds of assertion that we lack. Taken for plain text, they would fail every answer. */
const UNSUPPORTED =
  /^(?:similar|javascript|python|ruby|fn|eval|levenshtein|factuality|cost|latency|webhook|classifier|perplexity|bleu|gleu|meteor|moderation|guardrails|pi|file|package)$/;
const WITH_VALUE = /^([a-z][a-z_-]*)(\([^)]{0,20}\))? *:([\s\S]*)$/i;
const WITHOUT_VALUE = /^(?:not-)?(?:is|contains)-[a-z-]+$/i;

/** promptfoo's short form: `type: value`, a type alone, or a text that the answer must equal. */
export function shortCheck(cell: string): { type: string; value?: string } {
  return typedCheck(cell) ?? { type: 'equals', value: cell };
}

/** Undefined for plain text such as "Answer: 42". A type that we lack, or a misspelt one, is kept for refusing by name. */
export function typedCheck(cell: string): { type: string; value?: string } | undefined {
  const text = cell.trim();
  if (WITHOUT_VALUE.test(text)) return { type: text };
  const [, written = '', threshold = '', value = ''] = WITH_VALUE.exec(text) ?? [];
  const type = written.toLowerCase().replaceAll('_', '-');
  const bare = type.replace(/^not-/, '');
  if (written === 'grade') return { type: 'llm-rubric', value: value.trim() };
  const isKnown = CHECK_TYPES.some(({ name }) => name === bare);
  const looksLikeOne = () => written === type && (bare.includes('-') || UNSUPPORTED.test(bare) || isMisspelt(bare));
  return written && (isKnown || looksLikeOne())
    ? { type: type + threshold, value: value.trim() || undefined }
    : undefined;
}

function isMisspelt(word: string): boolean {
  const differing = (name: string) =>
    sum(diffChars(word, name).map(({ added, removed, count }) => (added || removed ? count : 0)));
  return word.length > 3 && word.length < 20 && CHECK_TYPES.some(({ name }) => differing(name) <= 2);
}
