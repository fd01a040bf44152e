/**
 * The words around a mention tell whether the text claims that it exists. Each test errs towards "no claim".
 * In a context, `MENTION` stands for the thing in question, and `BLANK` for any other code or path.
 */
export const MENTION = '■';
export const BLANK = '□';

/** Each choice is a regular expression. Those in `words` match only whole words. */
function anyOf(words: string[], others: string[] = []): RegExp {
  return new RegExp([`\\b(?:${words.join('|')})\\b`, ...others].join('|'), 'i');
}

const GONE = anyOf(
  [
    'no longer|formerly|previously|used to (?:be|live)|replace[sd]|(?:renamed|moved|migrated) from',
    '(?:was|were|been|is|are|got|we|now) (?:removed|deleted|renamed|moved|replaced|retired|dropped|gone)',
    "there (?:is|are) no|(?:does|do|did)(?: not|n['’]t) exist|re-?(?:create|introduce|add)|not applicable",
  ],
  ['\\((?:removed|deleted|gone|retired)\\b', `\\bno ${MENTION}`, '廃止|削除(?:済|され)|已(?:删除|移除)'],
);

/** These speak of what comes after them. */
const OPENS_EXAMPLE = anyOf([
  'e\\.?g|i\\.e|such as|like|say|imagine|suppose|sample|template|placeholder|hypothetical|pattern|naming|named',
  'good|bad|wrong|incorrect|z\\. ?b',
]);
const EXAMPLE = anyOf(['examples?|for instance|beispiel\\w*|exemples?|ejemplos?|exemplos?'], ['[例예❌✅✗✓]|например']);

const UNSURE = anyOf([
  'planned|future|todo|optional(?:ly)?|or (?:the )?equivalent|or similar',
  '(?:if|when|unless|whether)\\b.{0,80}\\b(?:exists?|present|available|defined|missing|absent|has|uses?|there is|found)',
]);

const MAKES = 'creat(?:e[sd]?|ing)|generat(?:e[sd]?|ing)|sav(?:e[sd]?|ing)|emits?|produce[sd]?';
const MAY_MAKE = anyOf([MAKES, 'writ(?:es?|ten|ing)|outputs?|put|place|new|cop(?:y|ied)|store[sd]?|record|will|would']);
const MAKES_IT = new RegExp(`\\b(?:${MAKES}|write|add)(?: \\w+){0,4} ${MENTION}`, 'i');
const IS_MADE = anyOf(
  [
    '(?:is|are|be|gets?) (?:\\w+ )?(?:created|generated|written)|create (?:it|one)|auto-?generated',
    'git-?ignored|untracked|not (?:committed|tracked|checked in)',
  ],
  ['\\(generated', '作成|生成|出力|保存|创建|输出'],
);

const ELSEWHERE = anyOf(
  [
    "(?:(?:an)?other|separate|sibling|downstream|external|their|that|target|user['’]s) (?:\\w+ )?(?:repo|repository|project|package|app)s?",
    '(?<!\\b(?:this|the|our|in|from|at|a|whole) )(?<=\\S )repo(?:sitory)?(?![ -]root)',
    "upstream|registry['’]s|branch(?:es)?|in(?:side)? the (?:container|image)|on the server",
  ],
  ['github\\.com/'],
);

const FORBIDDEN = anyOf(
  ['never|not|no|avoid|instead of|rather than|forbidden|banned|prohibited|nicht|kein\\w*|jamais|nunca'],
  ["n['’]t\\b", '❌|✗|🚫|禁止|ない|ず|不要'],
);

/** The text itself says that it is gone. */
export function saysGone(context: string): boolean {
  return GONE.test(context);
}

/** The path is to be made or is another repository's, so that it does not matter if this one once had it too. */
export function saysNotThisOne(context: string): boolean {
  return MAKES_IT.test(context) || ELSEWHERE.test(context);
}

/** The command is an example, may not be there, or is for another repository. */
export function saysHypotheticalCommand(context: string): boolean {
  const before = wordsBefore(context);
  const isInQuotedSpeech = /(?:^|\s)["“]\p{L}[^"”]* $/u.test(before);
  return (
    isInQuotedSpeech || OPENS_EXAMPLE.test(before) || [EXAMPLE, UNSURE, ELSEWHERE].some((sign) => sign.test(context))
  );
}

/** The same for a path, which may also be one that is yet to be made. */
export function saysHypothetical(context: string): boolean {
  const isToBeMade = MAKES_IT.test(context) || MAY_MAKE.test(wordsBefore(context)) || IS_MADE.test(context);
  return isToBeMade || saysHypotheticalCommand(context);
}

export function saysForbidden(context: string): boolean {
  return FORBIDDEN.test(context);
}

function wordsBefore(context: string): string {
  return context.includes(MENTION) ? context.slice(0, context.indexOf(MENTION)) : context;
}

const STAND_IN_WORD =
  /(?:^|[/_.:-])(?:foo|bar|baz|qux|xxx+|xyz|abc|my|your|some|sample|example|name|filename|whatever|something|nnn+|yyyy)(?=$|[/_.:-])|(?:^|\/)path\/to\b/i;
const STAND_IN_NAME =
  /(?:^|[/_:-])(?:[A-Z](?=$|[/.])|[XN]{2,}|(?:[Mm]y|[Yy]our|Foo|Some|New)[A-Z])|[a-z]Name(?=$|[/.])|(?:^|\/)file\./;

/** A name that the reader is meant to replace, such as `src/my-feature/` or `test:foo`. */
export function isStandIn(name: string): boolean {
  return STAND_IN_WORD.test(name) || STAND_IN_NAME.test(name);
}
