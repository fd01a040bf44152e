import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { diffArrays } from 'diff';
import { InputError, orUndefined } from './errors.ts';
import { grouped, KB } from './text.ts';

export interface TextFile {
  bytes: Buffer;
  /** No byte-order mark, and `\n` line ends. */
  text: string;
}

export function readTextFile(path: string, maxBytes: number): TextFile {
  const stats = statSync(path);
  if (!stats.isFile()) throw new InputError(`${path} is a folder or a pipe. Name a text file.`);
  if (stats.size > maxBytes) {
    const limit = grouped(maxBytes / KB);
    throw new InputError(`${path} has ${grouped(stats.size)} bytes; the limit is ${limit} KB. Split it up.`);
  }
  const bytes = readFileSync(path);
  const decoded = legacyHookDecode(bytes);
  if (decoded.includes('\0') || (decoded.includes('\ufffd') && !encode(decoded, bytes).equals(bytes))) {
    throw new InputError(`${path} is binary, or text in an encoding that cannot be read. Save it as UTF-8.`);
  }
  return { bytes, text: withNewlines(decoded) };
}

export function withNewlines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** The encoding that a byte-order mark announces, if there is one. */
export function markedEncoding(bytes: Buffer): string | undefined {
  return getBOMEncoding(bytes) ?? undefined;
}

/** Saves `text` the way `original` was saved. A line keeps its own line end, or takes that of the line it replaces. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const decoded = legacyHookDecode(original);
  const ends = decoded.match(/\r\n?|\n/g) ?? [];
  const usual = ends.toSorted()[Math.floor(ends.length / 2)] ?? '\n';
  const lines = text.split('\n');
  const own = ends.some((end) => end !== usual) ? inheritedEnds(withNewlines(decoded).split('\n'), ends, lines) : [];
  return encode(lines.map((line, at) => (at < lines.length - 1 ? line + (own[at] ?? usual) : line)).join(''), original);
}

function inheritedEnds(before: string[], ends: string[], after: string[]): (string | undefined)[] {
  const left = [...ends];
  let replaced: string[] = [];
  return diffArrays(before, after).flatMap(({ added, removed, value }) => {
    if (added) return value.map((_, at) => replaced[at]);
    const taken = left.splice(0, value.length);
    replaced = removed ? taken : [];
    return removed ? [] : value.map((_, at) => taken[at]);
  });
}

function encode(text: string, like: Buffer): Buffer {
  const encoding = markedEncoding(like);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\ufeff${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** The lines of a UTF-8 file, read piece by piece, so that its size does not matter. */
export function* linesOf(path: string): Generator<string> {
  const file = openSync(path, 'r');
  try {
    const decoder = new TextDecoder();
    const buffer = Buffer.allocUnsafe(64 * KB);
    let open = '';
    for (let length = readSync(file, buffer); length; length = readSync(file, buffer)) {
      const [first = '', ...rest] = decoder.decode(buffer.subarray(0, length), { stream: true }).split('\n');
      const lines = [open + first, ...rest];
      open = lines.pop() ?? '';
      yield* lines;
    }
    yield open;
  } finally {
    closeSync(file);
  }
}

export const MAX_FILE_BYTES = 256 * KB;

/** A file that cannot be read as text adds nothing. */
export function textOf(file: string): string {
  return orUndefined(() => readTextFile(file, MAX_FILE_BYTES).text) ?? '';
}
