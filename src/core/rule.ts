import { rankBy } from './lists.ts';
import { likeness, wordSet } from './words.ts';

/** One thing that the owner wants. Tasks and grades name a rule by its text. */
export interface Rule {
  /** One sentence, as first listed. No rewrite changes it. */
  text: string;
  source: 'file' | 'rows' | 'wish' | 'lesson';
  /** For a wish: the user's own words, and the line of the text that they would follow best. */
  wish?: { words: string; afterLine?: number };
  /** For a lesson: what the chats showed. */
  lesson?: Lesson;
  /** For a wish or a lesson: the file's rule that cannot be kept with it. */
  conflict?: Rule;
  /** For the rule that a wish's near misses test: that wish. */
  limitOf?: string;
  /** The file's own words for it, if it has any. */
  quote?: string;
  passage?: Passage;
  /** `either`: in a reply or in what the agent does. `question`: in asking, which a headless agent is told not to do. */
  showsIn: 'reply' | 'either' | 'action' | 'question';
  /** In a comparison of two versions: how the newer one differs. */
  edit?: 'added' | 'removed' | 'replaced';
}

/** A lasting preference that the user's chats show. */
export interface Lesson {
  text: string;
  /** How often the user said it, and in how many chats. */
  count: number;
  chats: number;
  /** Their own words, once. */
  quote: string;
}

/** Lines, from 1, of a target's evolving text or of a file that it imports. */
export interface Passage {
  importPath?: string;
  first: number;
  last: number;
}

/** A skill's description decides these two, and its trace shows them. */
export const ACTIVATION = {
  on: 'The skill is activated for the requests that it is meant for.',
  off: 'The skill stays off for requests that it is not meant for.',
};

export function activationRule(shouldActivate: boolean): string {
  return shouldActivate ? ACTIVATION.on : ACTIVATION.off;
}

export function isActivation(rule: string): boolean {
  return rule === ACTIVATION.on || rule === ACTIVATION.off;
}

export function isAboutAction({ showsIn }: Rule): boolean {
  return showsIn === 'action' || showsIn === 'either';
}

/** The rule that fails when the wording of a wish reaches too far. */
export function limitRule({ text, showsIn }: Rule): Rule {
  return {
    text: `The agent carries on as usual where this does not apply: ${text}`,
    source: 'wish',
    showsIn,
    limitOf: text,
  };
}

export function textsOf(rules: Rule[]): string[] {
  return rules.map(({ text }) => text);
}

/** Words that share this much are the same, though a model did not copy them exactly. */
export const LEAST_LIKENESS = 0.6;
const LEAST_OPENING_WORDS = 3;

/** The rule that a model meant by these words, by its opening words, or by this number from 1. */
export function ruleMeant(named: string, rules: string[]): string | undefined {
  if (/^\d+$/.test(named)) return rules[Number(named) - 1];
  if (rules.includes(named)) return named;
  const [begun, ...alike] = rules.filter((rule) => rule.startsWith(named.replace(/[.…]+$/, '')));
  if (begun && !alike.length && wordSet(named).size >= LEAST_OPENING_WORDS) return begun;
  const fit = (rule: string) => likeness(wordSet(named), wordSet(rule));
  return rankBy(rules, fit)
    .slice(0, 1)
    .find((rule) => fit(rule) >= LEAST_LIKENESS);
}

/** The rules of the file that go when these are mended, since a wish takes their place. */
export function replacedBy(mended: string[], rules: Rule[]): Rule[] {
  return rules.flatMap(({ text, wish, conflict }) => (wish && conflict && mended.includes(text) ? conflict : []));
}

/** Whether the user asked for it, with a wish or in their chats. */
export function isWanted({ wish, lesson }: Rule): boolean {
  return Boolean(wish || lesson);
}
