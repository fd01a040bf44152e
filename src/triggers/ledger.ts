import type { RequestLimit } from '../calls/scheduler.ts';
import { statePath } from '../core/config.ts';
import { sum } from '../core/lists.ts';
import { appendLine, checkFormat, FORMAT, readLines, writeFile } from '../core/stored.ts';
import { DAY_MS } from '../core/text.ts';

interface Entry {
  format_version: number;
  time: number;
  requests: number;
}

/** The API requests of all unattended runs in the last 24 hours. Open it only under the lock that those runs share. */
export function openLedger(dailyRequests: number): RequestLimit {
  const path = ledgerPath();
  const entries = recentEntries();
  writeFile(path, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  return {
    refusal() {
      const used = sum(entries.filter(isRecent).map(({ requests }) => requests));
      return used < dailyRequests
        ? undefined
        : `${used} requests in 24 hours have reached --daily-requests ${dailyRequests}.`;
    },
    record(requests) {
      const entry = { format_version: FORMAT, time: Date.now(), requests };
      entries.push(entry);
      appendLine(path, JSON.stringify(entry));
    },
  };
}

export function requestsToday(): number {
  return sum(recentEntries().map(({ requests }) => requests));
}

function recentEntries(): Entry[] {
  const entries = readLines<Entry>(ledgerPath()).filter(isRecent);
  for (const entry of entries) checkFormat(ledgerPath(), entry.format_version);
  return entries;
}

function isRecent({ time }: Entry): boolean {
  return time > Date.now() - DAY_MS;
}

function ledgerPath(): string {
  return statePath('requests.jsonl');
}
