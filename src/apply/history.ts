import { existsSync } from 'node:fs';
import { statePath } from '../core/config.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import { fingerprint } from '../core/text.ts';

/** One write of ours to a target. */
export interface Write {
  kind: 'apply' | 'rollback';
  /** Set if what was written is not the text that was measured, but a part of it or a merge. */
  form?: 'part' | 'merged';
  /** The folder of the run that was applied or undone. */
  run: string;
  /** Unset if there was no file. */
  backup?: string;
  beforeHash: string;
  afterHash: string;
  beforeSize: number;
  /** Set just before the file is replaced, and cleared just after. */
  pending?: boolean;
}

/** Oldest first. A write that was left pending counts only if it reached the file. */
export function readHistory(realTarget: string, currentHash: string): Write[] {
  const writes = readRecord<{ writes: Write[] }>(historyPath(realTarget))?.writes ?? [];
  // The file may have been edited since. A write that was given up took its backup with it.
  const reachedFile = ({ beforeHash, afterHash, backup }: Write) =>
    currentHash === afterHash || (currentHash !== beforeHash && (!backup || existsSync(backup)));
  return writes.filter((write) => !write.pending || reachedFile(write)).map(({ pending, ...write }) => write);
}

/** A second copy of what a write replaced. The backup beside the file does not survive `git clean`. */
export function sparePath(hash: string): string {
  return statePath('applied', 'replaced', hash);
}

export function saveHistory(realTarget: string, writes: Write[]): void {
  writeRecord(historyPath(realTarget), { target: realTarget, writes });
}

/** The applies that were not rolled back, oldest first. */
export function standingApplies(history: Write[]): Write[] {
  const standing: Write[] = [];
  for (const write of history) {
    if (write.kind === 'apply') standing.push(write);
    else standing.pop();
  }
  return standing;
}

/** Traces the file back through our applies to the last text that the user wrote. */
export function usersText(history: Write[], current: { hash: string; size: number }): { hash: string; size: number } {
  return standingApplies(history).reduceRight(
    (text, write) => (write.afterHash === text.hash ? { hash: write.beforeHash, size: write.beforeSize } : text),
    current,
  );
}

function historyPath(realTarget: string): string {
  return statePath('applied', `${fingerprint(realTarget)}.json`);
}
