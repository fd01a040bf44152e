import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { join as shellLine } from 'shlex';
import { InputError, orUndefined } from '../core/errors.ts';
import { isFile, realPath } from '../core/paths.ts';
import { sha256 } from '../core/text.ts';
import { encodeLike } from '../core/text-file.ts';
import type { Run } from '../runs/store.ts';
import { readHistory, sparePath, standingApplies, type Write } from './history.ts';
import { bytesOf, replaceTarget } from './replace.ts';

export type AppliedState = 'yes' | 'rolled back' | 'no';

/** The text that a run's proof accepted. */
export function acceptedText(run: Run): string {
  if (run.end?.outcome !== 'accepted') {
    throw new InputError(
      `Run ${run.id} was not accepted (${run.end?.outcome ?? 'unfinished'}), so it cannot be applied. "gemini-evolve runs" lists those that were.`,
    );
  }
  const evolved = join(run.folder, 'evolved.md');
  const text = readFileSync(evolved);
  if (sha256(text) !== run.end.evolvedHash) {
    throw new InputError(
      `${evolved} was edited after it was measured. Undo the edit, or copy the text in yourself and check it with "gemini-evolve eval".`,
    );
  }
  return text.toString();
}

/** Writes an accepted run's text over the very bytes that it was measured against. Returns the backup's path, if there was a file. */
export async function applyRun(run: Run): Promise<string | undefined> {
  const text = acceptedText(run);
  return replaceTarget(run.target, (current, history) => {
    if (sha256(current) === run.baselineHash && realPath(run.target) === run.realTarget) {
      return { kind: 'apply', run: run.folder, bytes: encodeLike(current, text) };
    }
    refuseIfApplied(history, run);
    throw changedSince(run);
  });
}

export function refuseIfApplied(history: Write[], run: Run): void {
  const write = standingApplies(history).find((one) => one.run === run.folder);
  if (!write) return;
  const undo = shellLine(['gemini-evolve', 'rollback', run.target]);
  throw new InputError(
    write.form === 'part'
      ? `A part of run ${run.id} is already applied. To choose again, first undo it: ${undo}`
      : `Run ${run.id} is already applied. To undo it: ${undo}`,
  );
}

export function changedSince({ target, id, folder }: Run): InputError {
  if (!isFile(target))
    return new InputError(
      `${target} is gone since it was measured. Put it back, or copy ${join(folder, 'evolved.md')} there.`,
    );
  return new InputError(
    `${target} has changed since it was measured, and was left alone. "gemini-evolve apply ${id} --merge" keeps your edits.`,
  );
}

/** Whether a rollback would set aside edits that were made since the last apply. */
export function wasEditedSinceApply(path: string): boolean {
  const last = standingApplies(historyOf(realPath(path))).at(-1);
  return last !== undefined && sha256(bytesOf(path)) !== last.afterHash;
}

/** Restores the bytes from before the last apply that still stands. */
export async function rollback(path: string): Promise<{ restored?: string; backup?: string; wasEdited: boolean }> {
  let undone: { restored?: string; wasEdited: boolean } = { wasEdited: false };
  const backup = await replaceTarget(path, (current, history) => {
    const last = standingApplies(history).at(-1);
    if (!last)
      throw new InputError(`There is no apply to undo for ${path}. "gemini-evolve runs" shows what was applied.`);
    const { source, bytes } = replacedBytes(last, current);
    undone = { restored: source, wasEdited: sha256(current) !== last.afterHash };
    return { kind: 'rollback', run: last.run, bytes };
  });
  return { ...undone, backup };
}

/** The bytes that a write replaced, from the first place that still has them exactly. */
function replacedBytes({ backup, beforeHash, run }: Write, current: Buffer): { source?: string; bytes?: Buffer } {
  if (!backup) return {};
  const baseline = join(run, 'baseline.md');
  for (const source of [backup, sparePath(beforeHash), baseline].filter(isFile)) {
    const stored = readFileSync(source);
    const bytes = [stored, encodeLike(current, stored.toString())].find((one) => sha256(one) === beforeHash);
    if (bytes) return { source, bytes };
  }
  throw new InputError(
    `The backup ${backup} is gone or was edited, and no other copy has the same bytes. If ${baseline} or git has the earlier text, copy it back yourself.`,
  );
}

export function historyOf(realTarget: string): Write[] {
  return readHistory(realTarget, sha256(orUndefined(() => bytesOf(realTarget)) ?? ''));
}

export function stateIn(history: Write[], { folder }: Run): AppliedState {
  if (standingApplies(history).some(({ run }) => run === folder)) return 'yes';
  return history.some(({ run }) => run === folder) ? 'rolled back' : 'no';
}
