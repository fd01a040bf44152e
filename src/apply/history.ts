import { statePath } from '../core/config.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import { fingerprint } from '../core/text.ts';

/** One write of ours to a target. */
export interface Write {
  kind: 'apply' | 'rollback';
  /** The folder of the run that was applied or undone. */
  run: string;
  backup: string;
  beforeHash: string;
  afterHash: string;
  beforeSize: number;
  /** Set just before the file is replaced, and cleared just after. */
  pending?: boolean;
}

/** Oldest first. A write that a crash left pending counts only if it reached the file. */
export function readHistory(realTarget: string, currentHash: string): Write[] {
  const writes = readRecord<{ writes: Write[] }>(historyPath(realTarget))?.writes ?? [];
  return writes
    .filter(({ pending, beforeHash }) => !pending || beforeHash !== currentHash)
    .map(({ pending, ...write }) => write);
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
