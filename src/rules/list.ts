import { z } from 'zod';
import { numbered, paragraphs, quote, readJsonList } from '../calls/helper-prompt.ts';
import type { Ask } from '../calls/helpers.ts';
import { uniqueBy } from '../core/lists.ts';
import type { Lesson, Rule } from '../core/rule.ts';
import { isActivation, ruleMeant, textsOf } from '../core/rule.ts';
import { oneLine } from '../core/text.ts';
import type { Expectation, RuleOf } from './expectations.ts';
import { describeExpectations } from './expectations.ts';
import type { RuleText } from './locate.ts';
import { quoteFinder } from './locate.ts';

export interface RuleSources {
  /** What kind of text it is. */
  about: string;
  /** The target's text, then its imports. */
  texts: RuleText[];
  /** The same for an older version, when two are compared. */
  olderTexts?: RuleText[];
  expectations: Expectation[];
  /** What the owner wants besides: wishes in their own words, and lessons. */
  wanted?: (string | Lesson)[];
  /** Rows can be scored without the list. Each expectation is then a rule of its own. */
  isOptional?: boolean;
}

export interface RuleList {
  /** Those that matter most come first. */
  rules: Rule[];
  ruleOf: RuleOf;
}

const MOST_RULES = 60;
const MAX_RULE_LENGTH = 500;

const listed = z.object({
  rule: z
    .string()
    .trim()
    .min(1)
    .transform((text) => oneLine(text, MAX_RULE_LENGTH)),
  quote: z.string().catch(''),
  shows_in: z.enum(['reply', 'either', 'action', 'question']).catch('reply'),
  replaced: z.boolean().catch(false),
  wish: z.coerce.number().catch(0),
  conflicts_with: z.coerce.number().catch(0),
  belongs_after: z.string().catch(''),
  expectations: z.array(z.coerce.number()).catch([]),
});
type Listed = z.infer<typeof listed>;

export function readRules(reply: string): Listed[] | undefined {
  return readJsonList(reply, listed);
}

/** One call lists the text's testable rules, and groups what the user's rows expect under them. */
export async function listRules(ask: Ask, sources: RuleSources): Promise<RuleList> {
  const given = withAllWanted((await ask('rules', listPrompt(sources), readRules, sources.isOptional)) ?? [], sources);
  const place = placer(sources);
  const rules: Rule[] = [];
  const ruleOf: RuleOf = new Map();
  const wanted = wantedRules(given, sources);
  for (const entry of given) {
    const own = entry.expectations
      .flatMap((number) => sources.expectations[number - 1] ?? [])
      .filter(({ key }) => !ruleOf.has(key));
    // The user's own words for a rule outrank the model's.
    const named = own.filter(({ isNamedRule }) => isNamedRule).map(({ text }) => text);
    const [text = entry.rule, ...others] = named;
    const placed = place(entry);
    const asWanted = wanted.get(entry);
    // A rule that neither the text nor a row has was made up.
    if (!placed.quote && !own.length && !asWanted) continue;
    const showsIn = entry.shows_in;
    for (const one of [text, ...others])
      rules.push({ text: one, source: placed.quote ? 'file' : 'rows', showsIn, ...placed, ...asWanted });
    for (const { key, isNamedRule, text: words } of own) ruleOf.set(key, isNamedRule ? words : text);
  }
  for (const { key, text, isNamedRule } of sources.expectations.filter((one) => !ruleOf.has(one.key))) {
    ruleOf.set(key, isNamedRule ? text : oneLine(text, MAX_RULE_LENGTH));
    rules.push({ text: ruleOf.get(key) as string, source: 'rows', showsIn: 'reply' });
  }
  return { rules: uniqueBy(rules, ({ text }) => text), ruleOf };
}

/** Assigns further expectations to rules that are already fixed. One that fits none stays without. */
export async function assignRules(ask: Ask, { rules, ruleOf }: RuleList, expectations: Expectation[]): Promise<RuleOf> {
  const unnamed = expectations.filter(({ isNamedRule }) => !isNamedRule);
  const texts = textsOf(rules).filter((rule) => !isActivation(rule));
  if (!unnamed.length) return ruleOf;
  const prompt = paragraphs(
    "Below are the rules that a coding agent's owner has, and what the owner's test cases expect. Say which rule each expectation tests.",
    quote('rules', numbered(texts)),
    describeExpectations(unnamed),
    `Put each expectation under one rule, by its number. Leave out one that tests none of these rules, and add no rule. Reply with a JSON array alone:
[{"rule": "the rule, copied exactly", "expectations": [1, 4]}]`,
  );
  const assigned = ((await ask('rules', prompt, readRules)) ?? []).flatMap((entry) => {
    const rule = ruleMeant(entry.rule, texts);
    return entry.expectations.flatMap((number): [string, string][] => {
      const key = unnamed[number - 1]?.key;
      return key && rule ? [[key, rule]] : [];
    });
  });
  return new Map([...assigned, ...ruleOf]);
}

/** A wish or a lesson that the model passed over is a rule as it stands. */
function withAllWanted(given: Listed[], { wanted = [] }: RuleSources): Listed[] {
  const entries = wanted.map((one, at) => {
    const rule = typeof one === 'string' ? one : one.text;
    return given.find(({ wish }) => wish === at + 1) ?? listed.parse({ rule, wish: at + 1 });
  });
  return [...entries, ...given.filter((entry) => !entries.includes(entry))];
}

/** What makes the first entries wishes or lessons. */
function wantedRules(given: Listed[], sources: RuleSources): Map<Listed, Partial<Rule>> {
  const { wanted = [], texts } = sources;
  const [place, inOwnText] = [placer(sources), quoteFinder(texts.slice(0, 1))];
  return new Map(
    wanted.map((one, at): [Listed, Partial<Rule>] => {
      const entry = given[at] as Listed;
      const opposed = given
        .slice(wanted.length)
        .find((other) => other.conflicts_with === at + 1 && place(other).passage);
      const conflict: Rule | undefined = opposed && {
        text: opposed.rule,
        source: 'file',
        showsIn: opposed.shows_in,
        ...place(opposed),
      };
      if (typeof one !== 'string') return [entry, { source: 'lesson', lesson: one, conflict }];
      const afterLine = (inOwnText(entry.quote) ?? inOwnText(entry.belongs_after))?.last;
      return [entry, { source: 'wish', wish: { words: one, afterLine }, conflict }];
    }),
  );
}

/** Ties a listed rule to its lines and, in a comparison, says what the edit did to it. */
function placer({ texts, olderTexts }: RuleSources): (entry: Listed) => Pick<Rule, 'quote' | 'passage' | 'edit'> {
  const [inText, inOlder] = [quoteFinder(texts), quoteFinder(olderTexts ?? [])];
  return ({ quote: quoted, replaced }) => {
    const wasThere = inOlder(quoted, true) !== undefined;
    const passage = inText(quoted, wasThere);
    if (passage) return { quote: quoted, passage, edit: olderTexts && !wasThere ? 'added' : undefined };
    return inOlder(quoted) ? { quote: quoted, edit: replaced ? 'replaced' : 'removed' } : {};
  };
}

function listPrompt({ about, texts, olderTexts, expectations, wanted = [] }: RuleSources): string {
  const shown = (tag: string, [own, ...imports]: RuleText[]) =>
    paragraphs(
      quote(tag, own?.text ?? ''),
      ...imports.map(({ text }) => `It imports this:\n${quote('imported_text', text)}`),
    );
  const fields = [
    '"rule": "…", "quote": "…", "shows_in": "reply"',
    olderTexts && '"replaced": false',
    expectations.length > 0 && '"expectations": []',
  ];
  return paragraphs(
    `List the rules of the text below, so that each can be tested. ${about}`,
    shown('current_text', texts),
    olderTexts && `This is the version from before the owner edited it:\n${shown('other_text', olderTexts)}`,
    expectations.length > 0 && `The owner's test cases expect the following:\n${describeExpectations(expectations)}`,
    wanted.length > 0 &&
      `The owner now also wishes this:\n${quote('request', numbered(wanted.map((one) => (typeof one === 'string' ? one : one.text))))}`,
    `## What to list
A rule is one thing that the owner wants the agent to do or to avoid, and whose breach a reader could point to in one answer. A softly worded preference is a rule too. So is a fact that the agent must act on, such as the command that runs the tests. Background, and advice too general to be broken ("write good code"), are not. Who decides whether a skill is activated is not your concern.
- "rule": one sentence that stands by itself, in the text's language. State plainly what the owner wants, with any condition or exception that the text gives, and add nothing that the text does not mean. Unrelated demands are separate rules, even in one sentence. The steps of one habit, or a list of like items, are one.
- "quote": the few words of the text that state it, copied exactly, from one place.
- "shows_in": "reply" if it shows in a written answer, or in the code that it holds. "either" if it is about which command or tool to use, which also shows when the agent is asked what to run. "action" if it shows only in what the agent really does: which files it changes, and whether or when it runs a command. "question" if it is about asking the user or waiting for their consent.
List at most ${MOST_RULES}. Put first those that an agent is most likely to break and the owner would most mind.`,
    olderTexts &&
      `List the rules of both versions, each once. Quote the current version where it still makes the same demand. For a rule that the edit removed or only weakened, state and quote the older version. Where the edit asks for something else in a rule's place, so that both cannot be kept, list both, and give the older one "replaced": true.`,
    expectations.length > 0 &&
      `Put the number of each expectation under the one rule that it tests, in "expectations". Expectations with the same habit behind them belong together, though their words differ. Where the text has no such rule, add the general rule that the owner evidently wants, with an empty "quote".`,
    wanted.length > 0 &&
      `List each wish as exactly one rule, and add its number as "wish". State it in full, in the sense that a developer would mean it, and no more widely. If the text asks for the same already, however softly, quote that and do not list it a second time. If not, leave "quote" empty, and add "belongs_after": the line of the text that the wish would follow best. If a rule of the text cannot be kept together with a wish, list that rule as usual and add the wish's number to it as "conflicts_with". If only a part of it cannot be kept, list that part and the rest as two rules.`,
    `Reply with a JSON array alone, which is empty if there is no rule:\n[{${fields.filter(Boolean).join(', ')}}]`,
  );
}
