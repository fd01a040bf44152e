import { expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL, isOld } from '../support/sandbox.ts';
import { never } from '../support/scripts.ts';
import { agentFor, sandbox } from '../support/testing.ts';

const real = true;

const CASES = [
  ['a daily quota', API_ERRORS.dailyQuota, { fault: { cause: 'quota' } }, 1],
  ['a rate limit', API_ERRORS.perMinute(2), { fault: { cause: 'rate-limit', retryAfterMs: 2000 } }, 2],
  ['a 500', API_ERRORS.internal, { fault: { cause: 'service' } }, 2],
  ['a bad key', API_ERRORS.badKey, { fault: { cause: 'auth' } }, 1],
  ['an unknown model', API_ERRORS.unknownModel, { fault: { cause: 'model' } }, 1],
  ['a model that the key may not use', API_ERRORS.noAccess, { fault: { cause: 'model' } }, 1],
  [
    'a retired model',
    { error: [404, 'This model models/x is no longer available to new users.'] },
    { fault: { cause: 'model' } },
    1,
  ],
  [
    'a prompt that is too long',
    { error: [400, 'The input token count exceeds the maximum number of tokens allowed 1048576.'] },
    { fault: { cause: 'rejected' } },
    1,
  ],
  ['a cut connection', { cut: true }, { fault: { cause: 'service' } }, 2],
  ['an empty reply', { text: '' }, { fault: { cause: 'empty' } }, 1],
  ['no finish reason', { text: 'Half an ans', finish: null }, { fault: { cause: 'empty' } }, 1],
  [
    'a safety block',
    { finish: 'SAFETY' },
    isOld ? { fault: { cause: 'empty' } } : { transcript: { stop: 'blocked' } },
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
  expect([...new Set(box.api.requests.map(({ model }) => model))]).toEqual([expect.stringMatching(/^gemini-.*flash/)]);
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

test("a loop, which the CLI ends with exit 0, is the task's own failure", async () => {
  const box = await sandbox({ real, script: () => ({ call: ['glob', { pattern: '*' }] }) });
  const agent = agentFor(box.write(GLOBAL, 'Old.'));
  const both = await Promise.all([agent.trial('New.'), agent.trial('New.', {}, { trace: true })]);
  const loop = { transcript: { stop: 'loop' } };
  // Without a trace, 0.38.2 prints an empty reply and no word of the loop.
  expect(both).toMatchObject([isOld ? { fault: { cause: 'empty' } } : loop, loop]);
});

test('the alias pro is one model, with no routing request, and that name gives the same model again', async () => {
  const box = await sandbox({ real, script: () => 'Hello.' });
  const target = box.write(GLOBAL, 'Old.');
  const { models } = (await agentFor(target, { model: 'pro' }).trial('New.')).transcript;
  await agentFor(target, { model: models[0] }).trial('New.');
  expect(box.api.requests.map(({ model }) => model)).toEqual([...models, ...models]);
  expect(models).toEqual([expect.stringMatching(/^gemini-.*pro/)]);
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
  expect(transcript).toMatchObject({
    answer: 'Hello.',
    models: [box.api.requests[0].model],
    requests: 1,
    tokens: 1000,
  });
});
