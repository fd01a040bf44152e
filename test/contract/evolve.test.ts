import { expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { BASELINE, learner, RULE } from '../support/scripts.ts';
import { easyWin, occurrences, sandbox, snapshot } from '../support/testing.ts';

const real = true;

test('evolve runs end to end on the real CLI, and without --apply leaves ~/.gemini byte for byte', async () => {
  const box = await easyWin({ real, scriptsRules: true });
  const teach = learner();
  // An unpaid key has no Pro model.
  box.api.script = (request) => (request.model.includes('pro') ? API_ERRORS.noAccess : teach(request));
  const before = snapshot(box.path('.gemini'));

  const { exitCode, all } = await box.evolve(['--concurrency', 3]);
  expect(all).toContain('pro is not available; using flash instead');
  expect(all).toContain('Verdict: accepted');
  expect(all).toContain(`answered by ${box.api.requests.at(-2).model}`);
  expect(exitCode).toBe(0);
  expect(snapshot(box.path('.gemini'))).toEqual(before);
  expect(box.list('../tmp')).toEqual([]);

  const trials = box.api.requests.filter(({ role }) => role === 'task');
  expect(new Set(trials.map(({ context }) => occurrences(context, BASELINE.trim())))).toEqual(new Set([1]));
  expect(trials.slice(-16).filter(({ context }) => context.includes(RULE))).toHaveLength(8);
});

test('doctor passes on a working set-up', async () => {
  const box = await sandbox({ real });
  const { exitCode, stdout } = await box.cli(['doctor']);
  expect(stdout.split('\n').map((line) => line.split(':')[0])).toEqual([
    'PASS cli',
    'PASS login',
    'PASS model',
    'PASS model',
    'PASS canary',
  ]);
  expect(exitCode).toBe(0);
});
