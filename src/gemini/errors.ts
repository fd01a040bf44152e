import { stripVTControlCharacters } from 'node:util';
import { ServiceStop } from '../core/errors.ts';
import { describeEnd, type ProcessResult } from '../core/process.ts';
import { oneLine } from '../core/text.ts';
import type { Fault } from '../core/transcript.ts';

export const RATE_LIMITED = /\b429\b|RESOURCE_EXHAUSTED|rate.?limit|quota|too many requests|exhausted your capacity/i;

const MAX_LOG = 20_000;
/** A longer wait is a spent quota in all but name. */
const LONGEST_WAIT_MS = 10 * 60_000;

/** The first that matches wins. */
const SIGNS: [Fault['cause'], RegExp][] = [
  ['retired-login', /IneligibleTier|no longer supported for Gemini Code Assist/i],
  ['token-refresh', /Manual authorization is required/i],
  ['auth', /requires a quota project|Verify your account/i],
  [
    'model',
    /limit: 0(?![\d.])|ModelNotFound|\bmodels?\b.{0,120}\b(?:not (?:found|supported)|no longer available)|Requested entity was not found/i,
  ],
  ['quota', /daily|per.?day|spending cap|billing account|insufficient.{0,20}credit|credits are depleted/i],
  ['rate-limit', RATE_LIMITED],
  [
    'auth',
    /api.?key|unauthenticated|unauthori[sz]ed|PERMISSION_DENIED|auth method|authenticat|credentials|not logged in|invalid_grant/i,
  ],
  ['setup', /Unknown arguments?:|Invalid values?:|Blocked by policy|cannot be run|missing system prompt/i],
  ['rejected', /input token count|invalid.argument/i],
];

/** Gemini CLI exits with its own codes, or with the HTTP status modulo 256. */
const EXITS: Record<number, Fault['cause']> = {
  41: 'auth',
  42: 'setup',
  44: 'setup',
  52: 'setup',
  55: 'setup',
  144: 'rejected',
  145: 'auth',
  147: 'auth',
  148: 'model',
  173: 'rate-limit',
};

/** Sorts a failed call by its message and exit code. What nothing names is taken to pass. */
export function classify(result: ProcessResult, reported: string | undefined, requests: number): Fault {
  const log = stripVTControlCharacters(result.stderr.slice(-MAX_LOG))
    .split('\n')
    .filter((line) => line.trim() && !/^\s+at |^Warning:|^Ripgrep|^Loaded cached/.test(line))
    .slice(-12)
    .join('\n');
  // With exit 0, what stands on stderr is warnings, which may well speak of keys or quotas.
  if (result.exitCode === 0 && !result.timedOut && !reported) {
    return { cause: 'empty', message: oneLine(`the reply was empty${log && ` (${log})`}`, 400), requests };
  }
  const text = reported ?? log;
  const retryAfterMs = statedDelay(text);
  // Exit 0 with an error is a stream that the model left empty or unfinished.
  const byExit = result.exitCode === 0 ? 'empty' : (EXITS[result.exitCode ?? 0] ?? 'service');
  let cause = SIGNS.find(([, sign]) => sign.test(text))?.[0] ?? byExit;
  const waitMs = retryAfterMs ?? (text.includes('QUOTA_EXHAUSTED') ? Number.POSITIVE_INFINITY : 0);
  if (cause === 'rate-limit' && waitMs > LONGEST_WAIT_MS) cause = 'quota';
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

export const WORKING_LOGINS =
  'Personal Google logins (free, Pro and Ultra) were retired in June 2026. Use an API key (GEMINI_API_KEY, in your environment or in ~/.gemini/.env), Vertex AI, or a Code Assist Standard or Enterprise licence.';

/** For each cause: what happened, and the cure. */
const EXPLANATIONS: Record<Fault['cause'], [string, string]> = {
  quota: ['The quota for MODEL is spent', 'Wait until it resets, or add credit.'],
  auth: ['The service does not accept the login', WORKING_LOGINS],
  'token-refresh': ['The login cannot be renewed', `Run "gemini" once by hand. ${WORKING_LOGINS}`],
  'retired-login': ['The service no longer serves this kind of login', WORKING_LOGINS],
  model: [
    'The model MODEL is unknown or not open to this account',
    'Choose another with --model, --reflection-model or GEMINI_EVOLVE_MUTATOR_MODEL, _DATASET_MODEL and _JUDGE_MODEL.',
  ],
  'other-model': ['The run must stay on one model', 'Resume when the first answers again, or start a new run.'],
  setup: ['The agent refused the call', '"gemini-evolve doctor" checks the set-up and the version of Gemini CLI.'],
  rejected: ['The service refuses too many calls', 'Shorten the tasks or the file, or run "gemini-evolve doctor".'],
  timeout: ['Calls keep timing out', 'Raise --timeout or lower --concurrency.'],
  empty: ['Too many replies are empty', 'Try again later, or reword the tasks.'],
  unreadable: [
    'The replies of MODEL cannot be read',
    'Resume to ask again, if need be with a stronger model in GEMINI_EVOLVE_JUDGE_MODEL or _DATASET_MODEL.',
  ],
  'rate-limit': ['The rate limit does not lift', 'Try again later.'],
  service: ['Calls keep failing', 'Check the network and try again later.'],
};

export function stopFor({ cause, message, agent }: Fault, model: string): ServiceStop {
  const [what, geminiCure] = EXPLANATIONS[cause];
  const isOfSetUp = agent && ['auth', 'token-refresh', 'model', 'setup'].includes(cause);
  const cure = isOfSetUp ? `Run ${agent} once by hand, and check its login, its model and its flags.` : geminiCure;
  const concernsThisTarget = ['setup', 'timeout', 'rejected', 'empty', 'unreadable'].includes(cause);
  return new ServiceStop(
    `${what.replace('MODEL', () => agent ?? model)}: ${message.replace(/\.$/, '')}. ${cure}`,
    !concernsThisTarget,
  );
}
