import type { Block, Span } from '../../core/markdown.ts';
import { BLANK, MENTION } from './wording.ts';

/** A piece of a text that may name a path or a command. */
export interface Snippet {
  /** `include` is a command's `@{…}`, `listing` a line of a fence that is no shell, and `words` running text. */
  type: 'code' | 'link' | 'include' | 'shell' | 'listing' | 'words';
  text: string;
  line: number;
  /** Its sentence, and what introduces that. Code and links in it are blanked. */
  context: string;
  /** The same for the lines of one fence. */
  block: Block;
}

const SHELL_LANGUAGES = /^(?:sh|bash|zsh|fish|shell|console|terminal|powershell|)$/i;
const SENTENCE_END = /(?<!\b(?:e\.g|i\.e|etc|vs))[.!?][*_)]{0,3}\s|[。！？]/g;
/** Keeps the time for a sentence without end in bounds. */
const CONTEXT_REACH = 300;

export function snippetsOf(blocks: Block[]): Snippet[] {
  const introductions = new Introductions();
  return blocks.flatMap((block) => {
    const words = blanked(block);
    const introduction = introductions.pass(block, words);
    return block.type === 'fence' ? fenceLines(block, introduction) : inlineSnippets(block, words, introduction);
  });
}

/** Follows the heading, and the sentences that end in a colon, which speak for the list or fence after them. */
class Introductions {
  #heading = '';
  #open: { level: number; text: string }[] = [];
  #row = { line: 0, text: '' };

  pass({ type, level, line }: Block, words: string): string {
    if (type === 'heading') {
      this.#open = [];
      this.#heading = words.slice(0, CONTEXT_REACH);
      return '';
    }
    if (type === 'prose') this.#open = this.#open.filter((above) => above.level < level);
    const row = this.#row.line === line ? this.#row.text : '';
    this.#row = { line, text: `${row} ${words}`.slice(-CONTEXT_REACH) };
    const introduction = [this.#headingIfItSpeaksForAll, ...this.#open.map(({ text }) => text), row].join(' ');
    if (type === 'prose' && /[:：][*_]*$/.test(words.slice(-5)))
      this.#open.push({ level, text: sentenceAt(words, words.length - 1) });
    return introduction;
  }

  get #headingIfItSpeaksForAll(): string {
    return /\b(?:examples?|naming|templates?|never|don['’]t|avoid|planned|future|todo)\b|例/i.test(this.#heading)
      ? this.#heading
      : '';
  }
}

/** The words of a block, with each character where it was. A path's own words say nothing about it. */
function blanked({ type, text, spans }: Block): string {
  if (type === 'fence') return '';
  const characters = text.split('');
  for (const { start, end } of spans) characters.fill(BLANK, start, end);
  return characters.join('');
}

function fenceLines(block: Block, introduction: string): Snippet[] {
  const isShell = SHELL_LANGUAGES.test(block.language);
  if (!isShell && !/^(?:text|txt|plaintext|tree)$/i.test(block.language)) return [];
  let comment = '';
  return block.text.split('\n').map((text, at) => {
    const own = /(?:^|\s)#\s(.*)/.exec(text)?.[1] ?? '';
    if (!text.trim()) comment = '';
    else if (text.trimStart().startsWith('#')) comment = own;
    const context = asContext(`${introduction} ${comment} ${own}`.slice(0, 4 * CONTEXT_REACH));
    return { type: isShell && !/[├└│]/.test(text) ? 'shell' : 'listing', text, line: block.line + at, context, block };
  });
}

function inlineSnippets(block: Block, words: string, introduction: string): Snippet[] {
  let line = block.line;
  const lineOfCharacter = block.text.split('').map((character) => (character === '\n' ? line++ : line));
  const snippet = (type: Span['type'] | 'words', text: string, start: number): Snippet => ({
    type,
    text,
    line: lineOfCharacter[start] ?? block.line,
    context: asContext(`${introduction} ${sentenceAt(words, start, type === 'words' ? '' : MENTION)}`),
    block,
  });
  // A piece of running text ends with its line, or where a sentence may end.
  const pieces = [...words.matchAll(/(?:[^\n.!?。]|[.!?](?=\S))+/g)];
  return [
    ...block.spans.map(({ type, text, start }) => snippet(type, text, start)),
    ...pieces.map(({ 0: text, index }) => snippet('words', text, index + text.length - text.trimStart().length)),
  ];
}

function sentenceAt(words: string, offset: number, mark = ''): string {
  const before = words.slice(Math.max(0, offset - CONTEXT_REACH), offset).split(SENTENCE_END);
  const after = words.slice(offset, offset + CONTEXT_REACH).split(SENTENCE_END);
  return `${before.at(-1)}${mark}${after[0]}`;
}

function asContext(text: string): string {
  return text
    .split(/\s+/)
    .map((word) => (/^[\w.-]+\/[\w./-]*[./]\w*\W*$/.test(word) && !word.startsWith('github.com') ? BLANK : word))
    .join(' ')
    .replace(/□+/g, BLANK)
    .replaceAll('*', '');
}
