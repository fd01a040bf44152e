import { statePath } from '../core/config.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import type { Launch } from './launch.ts';

/** A system's way to run us every so many hours. */
export interface SystemScheduler {
  /** Returns where the entry is. */
  install(launch: Launch): Promise<string>;
  /** The hours between runs; undefined if there is no entry. */
  interval(): Promise<number | undefined>;
  /** Returns whether there was an entry. */
  remove(): Promise<boolean>;
}

export interface LastRun {
  startedAt: number;
  result: string;
}

/** The system starts us at this minute of every hour, and `isDue` decides. */
export const MINUTE = 17;
/** A timer never fires at quite the same second. */
const EARLY_MS = 10 * 60_000;

export function lastScheduledRun(): LastRun | undefined {
  return readRecord<LastRun>(statePath('schedule.json'));
}

export function recordScheduledRun(run: LastRun): void {
  writeRecord(statePath('schedule.json'), run);
}

export function intervalIn(commandLine: string): number | undefined {
  return Number(/--every (\d+)/.exec(commandLine)?.[1]) || undefined;
}

export function isDue(hours: number): boolean {
  const elapsed = Date.now() - (lastScheduledRun()?.startedAt ?? 0);
  return elapsed < 0 || elapsed >= hours * 3_600_000 - EARLY_MS;
}
