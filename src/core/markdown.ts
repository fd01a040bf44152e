import MarkdownIt from 'markdown-it';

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
  const body = lines.map((line, at) => (at < frontLines.length ? '' : line)).join('\n');
  for (const { type, map } of blockParser.parse(body, {})) {
    const [first = 0, end = 0] = map ?? [];
    starts.add(first);
    for (let at = first + 1; type === 'paragraph_open' && at < end; at++)
      if (SENTENCE_END.test(lines[at - 1]?.trimEnd() ?? '') && /^\S/.test(lines[at] ?? '')) starts.add(at);
  }
  return starts;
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
