import { unquote } from '../calls/helper-prompt.ts';
import { endOf, oneLine } from '../core/text.ts';
import { withNewlines } from '../core/text-file.ts';

export interface Rewrite {
  text: string;
  /** The model's own words on what it changed, if it gave any. */
  why?: string;
}

const ELISION =
  /^\W{0,12}(?:\.\.\.|…|\[|\()\W{0,12}(?:the )?(?:rest|remainder|everything else|remaining \w+|existing \w+)\b.*\b(?:unchanged|same|as before|omitted|here)\W*$/im;

/** Reads a whole new text, or exact edits to the old one. A reply that is cut off or does not fit gives nothing. */
export function readRewrite(rawReply: string, old: string): Rewrite | undefined {
  const reply = withNewlines(rawReply);
  const whole = lastBlock(reply, 'new_text');
  const edits = lastBlock(reply, 'edits');
  // A block that opens on a line of its own and never closes was cut off; what came before it was a draft.
  if (/^<(?:new_text|edits)>/m.test(reply.slice(Math.max(whole?.end ?? 0, edits?.end ?? 0)))) return undefined;
  const text =
    edits && edits.end > (whole?.end ?? 0)
      ? applyEdits(old, edits.content)
      : whole && unfenced(unquote(whole.content), old);
  if (!text?.trim() || (ELISION.test(text) && !ELISION.test(old))) return undefined;
  const why = /^\W{0,12}why\W+(.+)$/im.exec(reply.split(/^<(?:new_text|edits)>/m)[0] ?? '')?.[1];
  // The blank lines round a text are the file's, not the model's.
  const padded = `${/^\n*/.exec(old)?.[0]}${text.replace(/^\n+/, '').trimEnd()}${endOf(old)}`;
  return { text: padded, why: why && oneLine(why) };
}

function lastBlock(reply: string, tag: string): { content: string; end: number } | undefined {
  const close = reply.lastIndexOf(`</${tag}>`);
  const open = reply.lastIndexOf(`<${tag}>`, close);
  return close < 0 || open < 0
    ? undefined
    : { content: reply.slice(open + tag.length + 2, close), end: close + tag.length + 3 };
}

function unfenced(text: string, old: string): string {
  const [, , inner] = /^\s*(`{3,})(?:markdown|md|text)?\n([\s\S]*)\n\1\s*$/.exec(text) ?? [];
  return inner === undefined || old.trimStart().startsWith('```') ? text : inner;
}

/** Every edit must find its text exactly once; an empty one appends. */
function applyEdits(old: string, list: string): string | undefined {
  const edits = list
    .split('<find>')
    .slice(1)
    .map((edit) => /^\n?([\s\S]*?)\n?<\/find>\s*<replace>\n?([\s\S]*?)\n?<\/replace>/.exec(edit));
  let text = old;
  for (const edit of edits) {
    if (!edit) return undefined;
    const [find, replace] = [unquote(edit[1] ?? ''), unquote(edit[2] ?? '')];
    const at = text.indexOf(find);
    if (!find.trim()) text = `${text.trimEnd()}\n${replace}\n`;
    else if (at < 0 || text.includes(find, at + 1)) return undefined;
    else {
      const takesWholeLines = !replace && (at === 0 || text[at - 1] === '\n') && text[at + find.length] === '\n';
      text = text.slice(0, at) + replace + text.slice(at + find.length + Number(takesWholeLines));
    }
  }
  return text;
}
