import MarkdownIt, { type Token } from 'markdown-it';

const FRONT_MATTER = /^---[ \t]*\n[\s\S]*?\n---[ \t]*(?=\n|$)/;
const SENTENCE_END = /[.!?。！？]$/;

const blockParser = new MarkdownIt({ html: true }).disable(['inline', 'reference']);

/**
 * The lines, from 0, at which a part starts that can change by itself: a block of Markdown, a key of the front
 * matter, or a line of a paragraph that opens a new sentence.
 */
export function blockStarts(text: string): Set<number> {
  const lines = text.split('\n');
  const frontLines = FRONT_MATTER.exec(text)?.[0].split('\n') ?? [];
  const starts = new Set(frontLines.flatMap((line, at) => (/^\S/.test(line) ? at : [])));
  for (const { type, map } of blockParser.parse(withoutFrontMatter(text), {})) {
    const [first = 0, end = 0] = map ?? [];
    starts.add(first);
    for (let at = first + 1; type === 'paragraph_open' && at < end; at++)
      if (SENTENCE_END.test(lines[at - 1]?.trimEnd() ?? '') && /^\S/.test(lines[at] ?? '')) starts.add(at);
  }
  return starts;
}

/** Every other line keeps its number. */
function withoutFrontMatter(text: string): string {
  return text.replace(FRONT_MATTER, (front) => front.replace(/[^\n]/g, ''));
}

const inlineParser = new MarkdownIt({ html: true });

/** What stands between backticks in the running text, with its line from 1. Fenced code is not part of it. */
export function codeSpans(text: string): { code: string; line: number }[] {
  const lines = text.split('\n');
  let first = 0;
  return inlineParser.parse(text, {}).flatMap(({ map, children }) => {
    // The cells of a table have no lines of their own, but follow their row.
    first = map?.[0] ?? first;
    const own = children ? lines.slice(first, map?.[1] ?? first + 1) : [];
    return (children ?? [])
      .filter(({ type }) => type === 'code_inline')
      .map(({ content }) => ({
        code: content,
        line:
          first +
          1 +
          Math.max(
            0,
            own.findIndex((line) => line.includes(`\`${content}`)),
          ),
      }));
  });
}

/** A code span or a link's destination. `start` and `end` take in the backticks. */
export interface Span {
  type: 'code' | 'link';
  text: string;
  start: number;
  end: number;
}

export interface Block {
  /** `prose` is a paragraph or a list item. */
  type: 'prose' | 'heading' | 'cell' | 'fence';
  /** As it is written, without the marks of the lists and quotes that it stands in. */
  text: string;
  /** The line of `text`, from 1. */
  line: number;
  /** How deep it stands in lists and quotes. */
  level: number;
  /** The first word after a fence's opening backticks. */
  language: string;
  spans: Span[];
}

/** A model reads indented text and text between tags like any other. */
const readingParser = new MarkdownIt({ html: false }).disable('code');
readingParser.normalizeLink = (destination) => destination;

const BLOCK_TYPES: Record<string, Block['type']> = { heading_open: 'heading', th_open: 'cell', td_open: 'cell' };

/** The pieces of a text that hold words, in their order. Front matter is not one. */
export function blocksOf(text: string): Block[] {
  const tokens = readingParser.parse(withoutFrontMatter(text), {});
  let line = 1;
  return tokens.flatMap(({ type, map, content, info, level, children }, at): Block | [] => {
    if (map) line = map[0] + 1;
    if (type === 'fence')
      return { type, text: content, line: line + 1, level, language: /\w*/.exec(info.trim())?.[0] ?? '', spans: [] };
    if (type !== 'inline') return [];
    const opener = tokens[at - 1];
    return {
      type: BLOCK_TYPES[opener?.type ?? ''] ?? 'prose',
      text: content,
      line,
      level: opener?.level ?? 0,
      language: '',
      spans: spansIn(content.replaceAll('\n', ' '), children ?? []),
    };
  });
}

/** The parser keeps no offsets, so each span is looked up after the one of its type before it. */
function spansIn(source: string, tokens: Token[]): Span[] {
  const after = { code: 0, link: 0 };
  return tokens.flatMap((token) => {
    const type = token.type === 'code_inline' ? 'code' : 'link';
    const text = type === 'code' ? token.content : String(token.attrGet('href') ?? token.attrGet('src') ?? '');
    if (!text) return [];
    const mark = type === 'code' ? token.markup : '](';
    const forms = type === 'code' ? [mark + text + mark, `${mark} ${text} ${mark}`] : [mark + text, `${mark}<${text}`];
    for (let start = source.indexOf(mark, after[type]); start >= 0; start = source.indexOf(mark, start + 1)) {
      const form = forms.find((one) => source.startsWith(one, start));
      if (!form) continue;
      after[type] = start + form.length;
      return { type, text, start, end: after[type] };
    }
    return [];
  });
}
