import { readFileSync, statSync } from 'node:fs';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './errors.ts';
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

/** Saves `text` the way `original` was saved. An unchanged line keeps its own line end. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const lines = [...legacyHookDecode(original).matchAll(/([^\r\n]*)(\r\n?|\n)/g)];
  const endOf = new Map(lines.map(([, line, end]) => [line, end]));
  const ends = lines.map(([, , end]) => end).sort();
  const usual = ends[Math.floor(ends.length / 2)] ?? '\n';
  return encode(
    text.replace(/([^\n]*)\n/g, (_, line: string) => line + ((line && endOf.get(line)) || usual)),
    original,
  );
}

function encode(text: string, like: Buffer): Buffer {
  const encoding = markedEncoding(like);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\ufeff${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
