import { accessSync, constants, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError, orUndefined } from '../core/errors.ts';
import { withLock } from '../core/lock.ts';
import { realPath } from '../core/paths.ts';
import { writeFile } from '../core/stored.ts';
import { byteSize, freeStamp, sha256 } from '../core/text.ts';
import { textOf } from '../core/text-file.ts';
import { readHistory, saveHistory, sparePath, type Write } from './history.ts';

export interface Replacement {
  kind: Write['kind'];
  run: string;
  form?: Write['form'];
  /** Unset removes the file. */
  bytes?: Buffer;
}

/**
 * The one way that a target is written: under a lock, after an exact backup, atomically.
 * `decide` sees the file as it is under the lock, and throws to refuse. Returns the backup's path, if there was a file.
 */
export function replaceTarget(
  path: string,
  decide: (current: Buffer, history: Write[]) => Replacement,
): Promise<string | undefined> {
  const real = realPath(path);
  return withLock(`write ${real}`, `Another gemini-evolve is writing ${path}. Try again in a moment.`, () => {
    const current = bytesOf(real);
    const history = readHistory(real, sha256(current));
    const { bytes, ...about } = decide(current, history);
    checkWritable(path);

    const backup = existsSync(real)
      ? `${path}.${freeStamp((stamp) => !existsSync(`${path}.${stamp}.bak`))}.bak`
      : undefined;
    // The backup may get another group than the file, so only its owner reads it.
    if (backup) writeFile(backup, current, statSync(real).mode & 0o600);
    const write = {
      ...about,
      backup,
      beforeHash: sha256(current),
      afterHash: sha256(bytes ?? ''),
      beforeSize: byteSize(textOf(real)),
    };
    try {
      writeFile(sparePath(write.beforeHash), current);
      saveHistory(real, [...history, { ...write, pending: true }]);
      if (!bytesOf(real).equals(current))
        throw new InputError(`${path} changed while it was being backed up, and was left alone. Try again.`);
      if (bytes) writeFile(real, bytes, 'keep');
      else rmSync(real, { force: true });
    } catch (error) {
      if (backup) rmSync(backup, { force: true });
      orUndefined(() => saveHistory(real, history));
      throw error;
    }
    // Failing here loses nothing: the pending entry already tells the truth.
    orUndefined(() => saveHistory(real, [...history, write]));
    return backup;
  });
}

/** A file that does not exist counts as empty. */
export function bytesOf(path: string): Buffer {
  return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
}

/** An atomic write would go past a file's own write protection, so that is looked at first. */
export function checkWritable(path: string): void {
  const real = realPath(path);
  const locked = [real, dirname(real), dirname(path)]
    .filter(existsSync)
    .find((place) => !(statSync(place).mode & 0o222) || !orUndefined(() => accessSync(place, constants.W_OK) ?? true));
  if (locked)
    throw new InputError(`${locked} is read-only, so ${path} cannot be written. Make it writable and try again.`);
}
