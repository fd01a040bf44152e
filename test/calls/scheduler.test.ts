import { expect, test } from 'vitest';
import { Budget } from '../../src/calls/budget.ts';
import { Scheduler } from '../../src/calls/scheduler.ts';
import { isAttempt } from '../../src/calls/usage.ts';
import { ServiceStop } from '../../src/core/errors.ts';

const answerBy = (model) => ({ transcript: { answer: 'ok', stop: 'done', models: [model], requests: 2, tokens: 5 } });
const answer = answerBy('flash');
const fault = (cause, more) => ({ fault: { cause, message: 'no', requests: 1, ...more } });
const trials = (count, more = {}) =>
  Array.from({ length: count }, (_, at) => ({
    key: `${at}`,
    role: 'trial',
    request: { model: 'flash', trial: { prompt: `${at}`, tools: {} } },
    isControl: true,
    ...more,
  }));

/** `respond(request, n)` answers the n-th call. */
function schedulerOn(respond, { stored = new Map(), cap = 1000 } = {}) {
  const seen = { calls: 0, waits: [], notices: [], inFlight: [] };
  let running = 0;
  const past = new Map(stored);
  const scheduler = new Scheduler({
    cap,
    concurrency: 8,
    earlier: [...past.values()].flat().filter(isAttempt),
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
    clock: { now: () => 0, wait: async (ms) => seen.waits.push(ms) },
    onUsage() {},
    onNotice: (text) => seen.notices.push(text),
  });
  const budget = new Budget(cap);
  const run = async (calls) => (await scheduler.run(calls, budget)).map((transcript) => transcript?.stop);
  return { scheduler, seen, stored, budget, run };
}

test('a refused request is retried with growing delays, and spends none of the cap', async () => {
  const { scheduler, seen, run } = schedulerOn((_, number) => (number <= 3 ? fault('service') : answer), { cap: 1 });
  expect(await run(trials(1))).toEqual(['done']);
  expect(scheduler.usage).toEqual({ calls: 1, failed: 3, byRole: { trial: 1 }, requests: 5, tokens: 5 });
  expect(seen.waits.map((ms) => Math.floor(Math.log2(ms / 500)))).toEqual([0, 1, 2]);
});

test('a rate limit is waited out as stated; concurrency falls and recovers', async () => {
  const { run, seen } = schedulerOn((_, number) =>
    number <= 8 ? fault('rate-limit', { retryAfterMs: 42_000 }) : answer,
  );
  await run(trials(120));
  expect(Math.min(...seen.waits.slice(0, 8))).toBeGreaterThanOrEqual(42_000);
  expect(Math.max(...seen.inFlight.slice(12, 16))).toBeLessThanOrEqual(3);
  expect(Math.max(...seen.inFlight.slice(-20))).toBe(8);
});

test('the cap is never passed, paid retries and calls in flight included, and what was answered is returned', async () => {
  const { run, seen, budget } = schedulerOn((_, number) => (number % 3 ? answer : fault('timeout')), { cap: 21 });
  expect((await run(trials(20))).filter(Boolean)).toHaveLength(14);
  expect([seen.calls, budget.ranOut]).toEqual([21, true]);
});

test('a part of a budget leaves the reserve alone', async () => {
  const { scheduler, budget } = schedulerOn(() => answer, { cap: 10 });
  expect((await scheduler.run(trials(9), budget.reserving(4))).filter(Boolean)).toHaveLength(6);
  expect(budget.left).toBe(4);
});

test('a final fault stops all; a replay repeats nothing that was answered', async () => {
  const first = schedulerOn((_, number) => (number === 10 ? fault('quota') : answer));
  await expect(first.run(trials(40))).rejects.toThrow(/quota for flash is spent/);
  expect(first.seen.calls).toBeLessThan(18);

  const second = schedulerOn(() => answer, first);
  await second.run(trials(40));
  expect([first.seen.calls + second.seen.calls, second.scheduler.usage.calls]).toEqual([41, 40]);
});

test.each(['service', 'timeout', 'empty'])('an outage of kind %s stops the run after a few probes', async (cause) => {
  const { run, seen } = schedulerOn(() => fault(cause));
  await expect(run(trials(40, { isControl: false }))).rejects.toThrow(ServiceStop);
  expect(seen.calls).toBeLessThan(28);
});

test.each([
  ['timeout', 'timeout'],
  ['empty', 'empty'],
  ['rejected', 'rejected'],
  ['service', 'unanswered'],
])('three tasks of 40 that always meet %s fail by themselves, also on a replay', async (cause, stop) => {
  const first = schedulerOn(({ trial }) => (trial?.prompt < 3 ? fault(cause) : answer));
  const stops = [stop, stop, stop, ...Array(37).fill('done')];
  expect(await first.run(trials(40))).toEqual(stops);
  const second = schedulerOn(() => answer, first);
  expect([await second.run(trials(40)), second.seen.calls, second.budget.left]).toEqual([stops, 0, first.budget.left]);
});

test('a rewrite may hang on every task, but if the original does, there is no verdict', async () => {
  const hanging = () => schedulerOn(({ trial }) => (trial ? fault('timeout') : answer));
  expect(await hanging().run(trials(12, { isControl: false }))).toEqual(Array(12).fill('timeout'));
  await expect(hanging().run(trials(12))).rejects.toThrow('Raise --timeout');
});

test('a dropped token refresh passes once other calls have answered, and is a dead login otherwise', async () => {
  expect(await schedulerOn((_, number) => (number === 3 ? fault('token-refresh') : answer)).run(trials(4))).toEqual(
    Array(4).fill('done'),
  );
  await expect(schedulerOn(() => fault('token-refresh')).run(trials(1))).rejects.toThrow('cannot be renewed');
});

test('the model that first answers is held for the run', async () => {
  const { run, scheduler } = schedulerOn(({ model }, number) =>
    answerBy(model === 'flash' ? `flash-${number}` : model),
  );
  expect([await run(trials(3)), scheduler.models.held, scheduler.usage.failed]).toEqual([
    Array(3).fill('done'),
    'flash-1',
    2,
  ]);
  await expect(schedulerOn((_, number) => answerBy(`m${number}`)).run(trials(2))).rejects.toThrow('in place of m1');
});

test('a default model gives way with one notice; a named one never does', async () => {
  const { run, seen } = schedulerOn(({ model }) => (model === 'pro' ? fault('model') : answer));
  const call = (fallbackModel) =>
    run([{ key: 'k', role: 'judge', request: { model: 'pro', prompt: '' }, fallbackModel }]);
  await call('flash');
  await call('flash');
  expect([seen.calls, seen.notices.length]).toEqual([3, 1]);
  await expect(call(undefined)).rejects.toThrow(/model pro is unknown/);
});
