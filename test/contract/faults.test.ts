import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL, REAL_CLI } from '../support/sandbox.ts';
import { never } from '../support/scripts.ts';
import { agentFor, sandbox } from '../support/testing.ts';

const real = true;
// 0.38.2 does not name a safety block, has no restricted mode, and retries other faults than 0.72 does.
const { version } = JSON.parse(readFileSync(join(REAL_CLI, '..', '@google', 'gemini-cli', 'package.json'), 'utf8'));
const isOld = version.startsWith('0.38.');

const CASES = [
  ['a daily quota', API_ERRORS.dailyQuota, { fault: { cause: 'quota' } }, 1],
  ['a rate limit', API_ERRORS.perMinute(2), { fault: { cause: 'rate-limit', retryAfterMs: 2000 } }, 2],
  ['a 500', API_ERRORS.internal, { fault: { cause: 'service' } }, 2],
  ['a bad key', API_ERRORS.badKey, { fault: { cause: 'auth' } }, 1],
  ['an unknown model', API_ERRORS.unknownModel, { fault: { cause: 'model' } }, 1],
  ['a model that the key may not use', API_ERRORS.noAccess, { fault: { cause: 'model' } }, 1],
  ['a cut connection', { cut: true }, { fault: { cause: 'service' } }, 2],
  ['an empty reply', { text: '' }, { fault: { cause: 'service' } }, 1],
  ['no finish reason', { text: 'Half an ans', finish: null }, { fault: { cause: 'service' } }, 1],
  [
    'a safety block',
    { finish: 'SAFETY' },
    isOld ? { fault: { cause: 'service' } } : { transcript: { stop: 'blocked' } },
    1,
  ],
  [
    'a reply cut at the token limit',
    { text: 'Half an ans', finish: 'MAX_TOKENS' },
    { transcript: { stop: 'done', answer: 'Half an ans' } },
    1,
  ],
];

test.each(CASES)('the real CLI meets %s', async (_name, reply, outcome, requests) => {
  const box = await sandbox({ real, script: () => reply });
  const agent = agentFor(box.write(GLOBAL, 'Old.'), { timeout: 60 });
  const both = await Promise.all([agent.trial('New.'), agent.trial('New.', {}, { trace: true })]);
  expect(both).toMatchObject([outcome, outcome]);
  // Left to itself the CLI would try other models, some faults without end.
  expect(new Set(box.api.requests.map(({ model }) => model))).toEqual(new Set(['gemini-3-flash-preview']));
  const counted = both.map(({ fault, transcript }) => (fault ?? transcript).requests);
  if (!isOld) expect([...counted, box.api.requests.length]).toEqual([requests, requests, 2 * requests]);
});

test("a model that never stops calling tools meets the turn limit, which is the task's own failure", async () => {
  const box = await sandbox({
    real,
    script: ({ results }) => ({ call: ['glob', { pattern: `*.${results.length}` }] }),
  });
  const { transcript } = await agentFor(box.write(GLOBAL, 'Old.')).trial('New.');
  expect(transcript).toMatchObject({ stop: 'turn-limit', requests: 10 });
  expect(box.api.requests).toHaveLength(10);
});

test('a call that hangs times out', async () => {
  const box = await sandbox({ real, script: never });
  const { fault } = await agentFor(box.write(GLOBAL, 'Old.'), { timeout: 2 }).trial('New.');
  expect(fault.cause).toBe('timeout');
});

test('a missing login, bad settings, no input and an untrusted folder are final', async () => {
  const box = await sandbox({ real });
  const target = box.write(GLOBAL, 'Old.');
  const causeOf = async (more = {}) => (await agentFor(target).trial('New.', {}, more)).fault?.cause;
  expect(await causeOf({ prompt: '' })).toBe('setup');
  expect(await causeOf({ files: { 'workspace/empty/.gemini/settings.json': '{broken' } })).toBe('setup');
  process.env.GEMINI_RESTRICTED_MODE = 'true';
  if (!isOld) expect(await causeOf()).toBe('setup');
  delete process.env.GEMINI_RESTRICTED_MODE;
  box.settings({ security: {} });
  delete process.env.GEMINI_API_KEY;
  expect(await causeOf()).toBe('auth');
  expect(box.api.requests).toEqual([]);
});

test('the key may come from ~/.gemini/.env', async () => {
  const box = await sandbox({ real, script: () => 'Hello.' });
  delete process.env.GEMINI_API_KEY;
  box.write('.gemini/.env', 'GEMINI_API_KEY=dummy\nGEMINI_SANDBOX=docker\n');
  const { transcript } = await agentFor(box.write(GLOBAL, 'Old.')).trial('New.');
  expect(transcript).toMatchObject({ answer: 'Hello.', models: ['gemini-3-flash-preview'], requests: 1, tokens: 1000 });
});
