import { appendFileSync, existsSync, renameSync, rmSync, symlinkSync } from 'node:fs';

import { describe, expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { BASELINE, EVOLVED, learner, never } from '../support/scripts.ts';
import { easyWin, sandbox } from '../support/testing.ts';

const listed = async (box) => JSON.parse((await box.cli(['runs', '--json'], { cwd: '/' })).stdout);

describe('--resume', () => {
  test('goes on after a spent quota and a torn journal line, with the stored options, and repeats no finished call', async () => {
    const teach = learner();
    const box = await easyWin({
      script: (request) => (box.api.requests.length > 15 ? API_ERRORS.dailyQuota : teach(request)),
    });
    const stopped = await box.evolve(['--apply', '--concurrency', 1]);
    const command = /To go on: gemini-evolve (.*)/.exec(stopped.stderr)[1].split(' ');
    expect([stopped.exitCode, (await listed(box))[0].verdict]).toEqual([3, 'unfinished']);
    appendFileSync(`${box.runFolder()}/journal.jsonl`, '{"format_version":1,"key":"ab');
    rmSync(box.tasks);
    box.api.script = teach;

    box.write(GLOBAL, 'Edited.');
    expect(await box.cli(command)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('has changed since') });
    box.write(GLOBAL, BASELINE);
    expect(await box.cli([...command, '--seed', 1])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('Drop --seed'),
    });
    const metrics = JSON.parse((await box.cli([...command, '--json'], { cwd: '/' })).stdout);
    expect(metrics).toMatchObject({ applied: true, calls: box.api.requests.length - 1, failed_calls: 1 });

    const again = await box.cli(['evolve', box.target, '--resume']);
    expect([again.exitCode, box.api.requests.length, box.backups().length]).toEqual([0, metrics.calls + 1, 1]);
  });

  test('after kill -9 repeats only the calls that were in flight', async () => {
    const teach = learner();
    const box = await easyWin({ script: (request) => (box.api.requests.length > 15 ? never() : teach(request)) });
    const running = box.evolve(['--apply', '--concurrency', 2]);
    await expect.poll(() => box.api.requests.length, { timeout: 60_000 }).toBe(17);
    running.kill('SIGKILL');
    await running;
    for (const { pid } of box.api.requests.slice(15)) process.kill(pid);
    box.api.script = teach;
    const { calls } = JSON.parse((await box.cli(['evolve', box.target, '--resume', '--json'])).stdout);
    expect([box.api.requests.length - calls, box.read(GLOBAL), box.list(box.tmp)]).toEqual([2, EVOLVED, []]);
  });

  test.skipIf(!existsSync('/dev/full'))('after a disk that filled up loses nothing', async () => {
    const teach = learner();
    const journal = () => `${box.runFolder()}/journal.jsonl`;
    const box = await easyWin({
      script(request) {
        if (request.role === 'audit' && !box.exists('saved')) {
          renameSync(journal(), box.path('saved'));
          symlinkSync('/dev/full', journal());
        }
        return teach(request);
      },
    });
    const full = await box.evolve(['--apply']);
    expect([full.exitCode, full.stderr, box.read(GLOBAL)]).toEqual([
      3,
      expect.stringMatching(/The disk is full[\s\S]*--resume/),
      BASELINE,
    ]);
    box.api.script = teach;
    renameSync(box.path('saved'), journal());
    const { calls } = JSON.parse((await box.cli(['evolve', box.target, '--resume', '--json'])).stdout);
    expect([box.read(GLOBAL), box.api.requests.length - calls]).toEqual([EVOLVED, 1]);
  });
});

test('a second run on one target is refused while the first goes on', async () => {
  const teach = learner();
  let second;
  const box = await easyWin({
    async script(request) {
      if (request.role === 'audit') second = await box.evolve();
      return teach(request);
    },
  });
  expect((await box.evolve()).exitCode).toBe(0);
  expect(second).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Another run is at work') });
});

test('a result is listed, applied later with no call, and rolled back', async () => {
  const box = await easyWin();
  const fails = async (args, message) =>
    expect(await box.cli(args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  await fails(['apply'], 'No accepted result is waiting');
  expect((await box.evolve()).stdout).toContain('gemini-evolve apply global/');
  const evolved = `${box.runFolder()}/evolved.md`;
  await box.evolve(['--min-improvement', 10_000, '--max-size', '30B']);
  const calls = box.api.requests.length;
  const [rejected, accepted] = await listed(box);
  expect(accepted).toMatchObject({ verdict: 'accepted', gain: 1, applied: false });

  await fails(['apply', rejected.run], 'was not accepted');
  await fails(['rollback', box.target], 'no apply to undo');
  box.write(evolved, 'Tampered.');
  await fails(['apply'], 'was edited after it was measured');
  box.write(evolved, EVOLVED);
  box.write(GLOBAL, 'Edited.');
  await fails(['apply'], 'has changed since');
  box.write(GLOBAL, BASELINE);

  await box.cli(['apply'], { cwd: '/' });
  expect([box.read(GLOBAL), (await listed(box))[1].applied]).toEqual([EVOLVED, true]);
  await fails(['apply', accepted.output_dir], 'already applied');

  box.write(GLOBAL, 'Edited after the apply.');
  const { stdout } = await box.cli(['rollback', box.target]);
  expect(stdout).toContain('Those edits are now only in this backup');
  expect([box.read(GLOBAL), box.read(/Backup: (.*)/.exec(stdout)[1])]).toEqual([BASELINE, 'Edited after the apply.']);
  expect((await box.cli(['runs', box.target])).stdout).toMatch(/accepted +\+100\.0 +\d+ +rolled back/);
  expect(box.api.requests).toHaveLength(calls);
});

test.each([
  [() => API_ERRORS.badKey, 3, /FAIL login: .*retired.*API key/],
  [({ model }) => (model.includes('pro') ? API_ERRORS.noAccess : undefined), 0, /PASS model: .*pro.* will stand in/],
  [({ model }) => (model.includes('flash') ? API_ERRORS.unknownModel : undefined), 3, /FAIL model: .*Choose another/],
  [({ role }) => (role === 'task' ? 'No idea.' : undefined), 3, /FAIL canary: /],
])('doctor gives each failure its cure: %#', async (script, exitCode, line) => {
  const box = await sandbox({ script });
  expect(await box.cli(['doctor'])).toMatchObject({ exitCode, stdout: expect.stringMatching(line) });
});
