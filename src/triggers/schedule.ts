import { statePath } from '../core/config.ts';
import { readRecord, writeRecord } from '../core/stored.ts';
import type { Launch } from './launch.ts';

/** A system's way to run us every so many hours. */
export interface Timetable {
  /** Returns where the entry is. */
  install(launch: Launch, hours: number): Promise<string>;
  /** The hours between runs; undefined if there is no entry. */
  interval(): Promise<number | undefined>;
  /** Returns whether there was an entry. */
  remove(): Promise<boolean>;
}

export interface LastRun {
  startedAt: number;
  result: string;
}

/** A timer never fires at quite the same second. */
const EARLY_MS = 10 * 60_000;

export function lastScheduledRun(): LastRun | undefined {
  return readRecord<LastRun>(statePath('schedule.json'));
}

export function recordScheduledRun(run: LastRun): void {
  writeRecord(statePath('schedule.json'), run);
}

/** cron cannot say "every 5 hours" or "every 48", so it calls hourly and this decides. */
export function isDue(hours: number): boolean {
  const elapsed = Date.now() - (lastScheduledRun()?.startedAt ?? 0);
  return elapsed < 0 || elapsed >= hours * 3_600_000 - EARLY_MS;
}
