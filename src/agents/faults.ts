import { stripVTControlCharacters } from 'node:util';
import { describeEnd, type ProcessResult } from '../core/process.ts';
import { oneLine } from '../core/text.ts';
import type { Fault } from './agent.ts';

export const RATE_LIMITED = /\b429\b|RESOURCE_EXHAUSTED|rate.?limit|quota|too many requests|exhausted your capacity/i;

/** A longer wait is a spent quota in all but name. */
const LONGEST_WAIT_MS = 10 * 60_000;

/** The first that matches wins. */
const SIGNS: [Fault['cause'], RegExp][] = [
  [
    'model',
    /limit: 0(?![\d.])|ModelNotFound|\bmodels?\b.{0,120}\bnot (?:found|supported)|Requested entity was not found/i,
  ],
  ['quota', /daily|per.?day|spending cap|billing account|insufficient.{0,20}credit/i],
  ['rate-limit', RATE_LIMITED],
  [
    'auth',
    /api.?key|unauthenticated|unauthori[sz]ed|PERMISSION_DENIED|auth method|authenticat|credentials|not logged in|invalid_grant/i,
  ],
  ['setup', /Unknown arguments?:|Invalid values?:|Blocked by policy|cannot be run|missing system prompt/i],
];

/** Gemini CLI exits with its own codes, or with the HTTP status modulo 256. */
const EXITS: Record<number, Fault['cause']> = {
  41: 'auth',
  42: 'setup',
  44: 'setup',
  52: 'setup',
  55: 'setup',
  144: 'setup',
  145: 'auth',
  147: 'auth',
  148: 'model',
  173: 'rate-limit',
};

/** Sorts a failed call by its message and exit code. What nothing names is taken to pass. */
export function classify(result: ProcessResult, reported: string | undefined, requests: number): Fault {
  const log = stripVTControlCharacters(result.stderr)
    .split('\n')
    .filter((line) => line.trim() && !/^\s+at |^Warning:|^Ripgrep|^Loaded cached/.test(line))
    .slice(-12)
    .join('\n');
  // With exit 0, what stands on stderr is warnings, which may well speak of keys or quotas.
  if (result.exitCode === 0 && !result.timedOut && !reported) {
    return { cause: 'service', message: oneLine(`the reply was empty${log && ` (${log})`}`, 400), requests };
  }
  const text = reported ?? log;
  const retryAfterMs = statedDelay(text);
  let cause = SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? EXITS[result.exitCode ?? 0] ?? 'service';
  if (cause === 'rate-limit' && (retryAfterMs ?? 0) > LONGEST_WAIT_MS) cause = 'quota';
  // The CLI may spend the whole time-out waiting on a rate limit.
  if (result.timedOut && cause !== 'rate-limit') cause = 'timeout';
  const message = oneLine((cause !== 'timeout' && text) || `the call ${describeEnd(result)}`, 400);
  return { cause, message, requests, ...(retryAfterMs === undefined ? {} : { retryAfterMs }) };
}

function statedDelay(text: string): number | undefined {
  const stated = /(?:retry (?:in|after)|reset after) ((?:[\d.]+ ?(?:ms|h|m|s))+)/i.exec(text)?.[1];
  if (!stated) return undefined;
  const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  return [...stated.toLowerCase().matchAll(/([\d.]+) ?(ms|h|m|s)/g)].reduce(
    (total, [, amount, unit]) => total + Number(amount) * (unitMs[unit ?? ''] ?? 0),
    0,
  );
}
