import { styleText } from 'node:util';
import { printable } from '../core/text.ts';

type Style = Parameters<typeof styleText>[0];

/** A result line, on stdout. Whatever it quotes stays text. */
export function printOut(text = '', style?: Style): void {
  write(process.stdout, text, style);
}

/** A line of progress or an error, on stderr. */
export function printErr(text: string, style?: Style): void {
  write(process.stderr, text, style);
}

export function printJson(value: unknown): void {
  // JSON leaves the C1 controls unescaped, and a terminal would obey them.
  const json = JSON.stringify(value, null, 2).replace(
    /\p{Cc}(?<!\n)/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  process.stdout.write(`${json}\n`);
}

function write(stream: NodeJS.WriteStream, text: string, style: Style | undefined): void {
  const safe = printable(text);
  stream.write(
    `${style && stream.isTTY && stream.hasColors() ? styleText(style, safe, { validateStream: false }) : safe}\n`,
  );
}
