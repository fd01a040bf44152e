import { expect, test } from 'vitest';
import { Scheduler } from '../../src/agents/scheduler.ts';
import { BudgetSpent } from '../../src/agents/stops.ts';

const answer = { transcript: { answer: 'ok', stop: 'done', models: [], requests: 2, tokens: 5 } };
const fault = (cause, more) => ({ fault: { cause, message: 'no', requests: 1, ...more } });
const trials = (count) =>
  Array.from({ length: count }, (_, at) => ({
    request: { role: 'trial', model: 'flash', trial: { prompt: `${at}` } },
    identity: at,
  }));

/** `respond(request, n)` answers the n-th call. */
function schedulerOn(respond, stored = new Map()) {
  const seen = { calls: 0, waits: [], notices: [], inFlight: [] };
  let running = 0;
  const past = new Map([...stored].map(([key, records]) => [key, [...records]]));
  const scheduler = new Scheduler({
    concurrency: 8,
    agent: {
      async run(request) {
        const number = ++seen.calls;
        seen.inFlight.push(++running);
        await new Promise(setImmediate);
        running--;
        return respond(request, number);
      },
    },
    journal: {
      read: (key) => past.get(key) ?? [],
      append: (key, record) => stored.set(key, [...(stored.get(key) ?? []), record]),
    },
    wait: async (ms) => seen.waits.push(ms),
    onUsage() {},
    onNotice: (text) => seen.notices.push(text),
  });
  return { scheduler, seen, stored };
}

test('a passing fault is retried with growing delays, and every attempt counts', async () => {
  const { scheduler, seen } = schedulerOn((_, number) => (number <= 3 ? fault('service') : answer));
  await scheduler.call(trials(1)[0]);
  expect(scheduler.usage).toEqual({ calls: 4, failed: 3, byRole: { trial: 4 }, requests: 5, tokens: 5 });
  expect(seen.waits.map((ms) => Math.floor(Math.log2(ms / 500)))).toEqual([0, 1, 2]);
});

test('a rate limit is waited out as stated; concurrency falls and recovers', async () => {
  const { scheduler, seen } = schedulerOn((_, number) =>
    number <= 8 ? fault('rate-limit', { retryAfterMs: 42_000 }) : answer,
  );
  await scheduler.callAll(trials(120), 0);
  expect(Math.min(...seen.waits)).toBeGreaterThanOrEqual(42_000);
  expect(Math.max(...seen.inFlight.slice(12, 16))).toBeLessThanOrEqual(3);
  expect(Math.max(...seen.inFlight.slice(-20))).toBe(8);
});

test('the cap is never passed, retries and calls in flight included', async () => {
  const { scheduler, seen } = schedulerOn((_, number) => (number % 3 ? answer : fault('service')));
  scheduler.limit = 21;
  await expect(scheduler.callAll(trials(20), 0)).rejects.toThrow(BudgetSpent);
  expect(seen.calls).toBe(21);
});

test('a final fault stops all; a replay repeats nothing that was answered', async () => {
  const first = schedulerOn((_, number) => (number === 10 ? fault('quota') : answer));
  await expect(first.scheduler.callAll(trials(40), 0)).rejects.toThrow(/quota for flash is spent/);
  expect(first.seen.calls).toBeLessThan(18);

  const second = schedulerOn(() => answer, first.stored);
  await second.scheduler.callAll(trials(40), 0);
  expect(first.seen.calls + second.seen.calls).toBe(41);
  expect(second.scheduler.usage.calls).toBe(41);
});

test('an outage stops the run after a few probes instead of burning the budget', async () => {
  const { scheduler, seen } = schedulerOn(() => fault('service'));
  await expect(scheduler.callAll(trials(40), 10)).rejects.toThrow(/keep failing/);
  expect(seen.calls).toBeLessThan(25);
});

test('one task that always fails is left out, and stays out on a replay', async () => {
  const first = schedulerOn(({ trial }) => (trial.prompt === '3' ? fault('timeout') : answer));
  expect((await first.scheduler.callAll(trials(8), 2)).map(Boolean)).toEqual([
    true,
    true,
    true,
    false,
    true,
    true,
    true,
    true,
  ]);
  const second = schedulerOn(() => answer, first.stored);
  expect((await second.scheduler.callAll(trials(8), 2))[3]).toBeUndefined();
  expect(second.seen.calls).toBe(0);
});

test('a default model gives way with one notice; a named one never does', async () => {
  const { scheduler, seen } = schedulerOn(({ model }) => (model === 'pro' ? fault('model') : answer));
  const call = (fallbackModel) =>
    scheduler.call({ request: { role: 'judge', model: 'pro', prompt: '' }, identity: 0, fallbackModel });
  await call('flash');
  await call('flash');
  expect([seen.calls, seen.notices.length]).toEqual([3, 1]);
  await expect(call(undefined)).rejects.toThrow(/model pro is unknown/);
});
