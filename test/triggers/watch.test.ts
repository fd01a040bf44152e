import { appendFileSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { EVOLVED, learner } from '../support/scripts.ts';
import { easyWin, occurrences } from '../support/testing.ts';

function startWatch(box, ...flags) {
  const watcher = box.cli(['trigger', 'watch', '--eval-dataset', box.tasks, '--apply', ...flags]);
  // It logs that it stopped, so it must be gone before its home is removed.
  onTestFinished(async () => {
    watcher.kill();
    await watcher;
  });
  const log = () => (box.exists('.gemini/evolve.log') ? box.read('.gemini/evolve.log') : '');
  const until = (text, times = 1) => expect.poll(() => occurrences(log(), text), { timeout: 220_000 }).toBe(times);
  return { watcher, log, until };
}

test('on the real CLI, one finished chat causes exactly one round', async () => {
  const box = await easyWin({ real: true, script: learner(undefined, () => 'DONE') });
  // With no cooldown, a watcher that saw its own calls would go again at once.
  const { watcher, log, until } = startWatch(box, '--debounce', 3, '--cooldown', 0);
  await until('waiting for');
  box.write('project/a.txt', '');
  const env = { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  await execa('gemini', ['-m', 'flash', '-p', 'hello'], {
    cwd: box.path('project'),
    env,
    extendEnv: false,
    stdin: 'ignore',
  });
  await until('round ended');
  await sleep(5000);
  watcher.kill('SIGTERM');
  expect((await watcher).exitCode).toBe(0);
  expect([occurrences(log(), 'round ended'), occurrences(log(), 'starting try')]).toEqual([1, 1]);
  expect(box.api.requests.length).toBeGreaterThan(3);
});

test('it ignores old sessions until one goes on, sees new projects in either format, and survives a failed run', async () => {
  const box = await easyWin({ script: () => API_ERRORS.dailyQuota });
  const old = box.write('chats/old/chats/session-1.jsonl', '{}\n');
  utimesSync(old, 1000, 1000);
  const { log, until } = startWatch(box, '--dir', 'chats', '--debounce', 0.3);
  await until('watching');
  box.write('chats/old/logs.json', '[]');
  await sleep(1000);
  expect(log()).not.toContain('round ended');

  appendFileSync(old, '{}\n');
  await until('round ended: 1 stopped');
  box.api.script = learner();
  box.write('chats/new/chats/session-2.json', '{}');
  await until('round ended: 1 applied');
  expect([box.read(GLOBAL), occurrences(log(), 'resuming')]).toEqual([EVOLVED, 1]);
});
