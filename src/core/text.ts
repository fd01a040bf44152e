import { createHash } from 'node:crypto';

export const KB = 1024;
export const DAY_MS = 24 * 3_600_000;
export const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** A short stable name for any JSON value. */
export function fingerprint(value: unknown): string {
  return sha256(JSON.stringify(value)).slice(0, 16);
}

export function byteSize(text: string): number {
  return Buffer.byteLength(text);
}

/** Keeps the start and the end, since rules often concern how an answer closes. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const tail = Math.floor(limit / 3);
  return `${text.slice(0, limit - tail)} […] ${text.slice(-tail)}`;
}

export function oneLine(text: string, limit = 200): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/** Replaces what a terminal would obey: control characters and changes of writing direction. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(CONTROL_CHARACTERS, '\ufffd');
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function signed(amount: number): string {
  const digits = Math.abs(amount).toFixed(1);
  return `${amount < 0 && digits !== '0.0' ? '-' : '+'}${digits}`;
}

/** A score from 0 to 1 as points out of 100. */
export function points(score: number): string {
  return (score * 100).toFixed(1);
}

/** UTC `YYYYMMDD_HHMMSS`, moved on by seconds until `isFree` takes it. */
export function freeStamp(isFree: (stamp: string) => boolean): string {
  for (let time = Date.now(); ; time += 1000) {
    const stamp = new Date(time).toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '_');
    if (isFree(stamp)) return stamp;
  }
}

/** The white space that a text ends in. A new file ends in a line end. */
export function endOf(text: string): string {
  return text.trim() ? text.slice(text.trimEnd().length) : '\n';
}
