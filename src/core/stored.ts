import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { InputError, orUndefined } from './errors.ts';

import { isFolder } from './paths.ts';

/** The version of everything that this release stores. It reads every earlier one too. */
export const FORMAT = 2;

const PRIVATE_FILE = 0o600;

/** Returns whether it had to be made. */
export function makePrivateFolder(path: string): boolean {
  if (isFolder(path)) return false;
  // Node's own recursion never ends where a file system answers ENOENT for a parent that exists.
  makePrivateFolder(dirname(path));
  try {
    mkdirSync(path, { mode: 0o700 });
    return true;
  } catch (error) {
    // Another process may have been quicker.
    if (isFolder(path)) return false;
    throw error;
  }
}

/** Atomic, and through a link. `keep` leaves an existing file its mode and owner. */
export function writeFile(path: string, data: string | Buffer, mode: number | 'keep' = PRIVATE_FILE): void {
  makePrivateFolder(dirname(path));
  naming(path, () => writeFileAtomic.sync(path, data, mode === 'keep' ? {} : { mode }));
}

export function appendLine(path: string, line: string): void {
  makePrivateFolder(dirname(path));
  naming(path, () => appendFileSync(path, `${line}\n`, { mode: PRIVATE_FILE }));
}

export function writeRecord(path: string, record: object): void {
  writeFile(path, `${JSON.stringify({ format_version: FORMAT, ...record }, null, 2)}\n`);
}

/** Reads what `writeRecord` wrote; undefined if there is no such file. */
export function readRecord<T>(path: string): T | undefined {
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, 'utf8');
  const { format_version: version, ...record } = orUndefined(() => JSON.parse(text)) ?? {};
  checkFormat(path, version);
  return record;
}

/** The JSON lines of an appended file, without any that a crash tore. */
export function readLines<T>(path: string): T[] {
  if (!existsSync(path)) return [];
  return readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line) => orUndefined<T>(() => JSON.parse(line)) ?? []);
}

export function checkFormat(path: string, version: unknown): void {
  if (typeof version === 'number' && version <= FORMAT) return;
  throw new InputError(
    typeof version === 'number'
      ? `${path} has format ${version}, from a later release. Upgrade gemini-evolve to open it.`
      : `${path} is damaged. Restore it or move it away.`,
  );
}

/** A failed write names a temporary file or none; the user needs the real one. */
function naming(path: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw Object.assign(error as Error, { path });
  }
}
