import { rmSync, truncateSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { replaceTarget } from '../../src/apply/replace.ts';
import { withLock } from '../../src/core/lock.ts';
import { GLOBAL, jsonl, MAIN } from '../support/sandbox.ts';
import { BASELINE, doneRows, learner } from '../support/scripts.ts';
import { agentFor, easyWin, sandbox } from '../support/testing.ts';

test("no overlay holds the home's .env, and only what the CLI needs of it reaches a call", async () => {
  const box = await sandbox();
  box.write('.env', 'GEMINI_API_KEY=from-file\nSTRIPE_KEY=other-service\n');
  const { transcript } = await agentFor(box.write(GLOBAL, 'Rule.'), {
    agentCommand: `sh -c 'env; cat ../../.env'`,
  }).trial('New.');
  expect(transcript.answer).not.toContain('other-service');
  delete process.env.GEMINI_API_KEY;
  expect((await agentFor(box.path(GLOBAL), { agentCommand: 'env' }).trial('New.')).transcript.answer).toContain(
    'from-file',
  );
});

test('a skill outside git loses what its own .gitignore names, and a file over 20 MB', async () => {
  const box = await sandbox();
  const files = {
    'SKILL.md': '---\nname: a\ndescription: b\n---\n',
    '.gitignore': 'token.*',
    'token.json': '',
    'huge.bin': '',
    'a.md': '',
  };
  for (const [name, content] of Object.entries(files)) box.write(`.gemini/skills/a/${name}`, content);
  truncateSync(box.path('.gemini/skills/a/huge.bin'), 21 * 2 ** 20);
  const contents = await agentFor(box.write(GLOBAL, 'Rule.')).workspace.contents();
  expect([...contents.keys()].filter((path) => path.includes('skills')).map((path) => basename(path))).toEqual([
    'SKILL.md',
    'a.md',
  ]);
});

test('a paused run keeps its lock, and the calls that finished during a pause longer than --timeout', async () => {
  const teach = learner();
  let second;
  const box = await easyWin({
    script(request) {
      if (request.role !== 'audit') return teach(request);
      running.kill('SIGSTOP');
      second = sleep(6000)
        .then(() => box.evolve())
        .finally(() => running.kill('SIGCONT'));
      return teach(request);
    },
  });
  const running = box.evolve(['--timeout', 5, '--concurrency', 2, '--json']);
  expect(JSON.parse((await running).stdout)).toMatchObject({ verdict: 'accepted', failed_calls: 0 });
  expect(await second).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Another run is at work') });
});

test('of many contenders for a lock, one at a time holds it', async () => {
  await sandbox();
  let [inside, most] = [0, 0];
  const work = async () => {
    most = Math.max(most, ++inside);
    await sleep(5);
    inside--;
  };
  await Promise.all([1, 2, 3, 4].map(() => withLock('subject', 'busy', work)));
  expect(most).toBe(1);
});

test('rollback works after an apply that gave up, and after the backup and the run folder are gone', async () => {
  const box = await easyWin();
  await box.evolve(['--apply']);
  const abort = replaceTarget(box.target, () => {
    box.write(GLOBAL, 'Edited meanwhile.');
    return { kind: 'apply', run: 'other', bytes: Buffer.from('Never written.') };
  });
  await expect(abort).rejects.toThrow('changed while');
  for (const name of ['output', ...box.backups().map((backup) => `.gemini/${backup}`)])
    rmSync(box.path(name), { recursive: true });
  expect([(await box.cli(['rollback', box.target])).exitCode, box.read(GLOBAL)]).toEqual([0, BASELINE]);
});

test('an unreadable project file, and a read-only folder that a check leaves, end nothing', async () => {
  const box = await sandbox({ script: () => 'DONE' });
  box.write('app/GEMINI.md', 'Rule.');
  box.write('app/private.txt', '', 0);
  const check =
    'command: for top in . $HOME; do mkdir -p $top/cache/a && touch $top/cache/a/b && chmod -R a-w $top/cache; done';
  box.write('t.jsonl', jsonl(doneRows(3).map((row) => ({ ...row, checks: [check] }))));
  // Root reads and deletes anything, unless it gives up the right to.
  const asUser = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : ['env'];
  const args = ['eval', 'app/GEMINI.md', '--eval-dataset', 't.jsonl', '--allow-edits', '--concurrency', '1'];
  const { stdout } = await execa(asUser[0], [...asUser.slice(1), process.execPath, MAIN, ...args], {
    cwd: box.home,
    env: box.env,
    extendEnv: false,
  });
  expect([stdout, box.list(box.tmp)]).toEqual([expect.stringContaining('scores 100.0'), []]);
});

test('a file that makes the agent loop on one task of five fails --min-score, after one try each', async () => {
  const looped = { exit: 0, stdout: JSON.stringify({ response: '', warnings: ['Loop detected, stopping execution'] }) };
  const box = await easyWin({
    script: ({ role, prompt }) => (role !== 'task' ? undefined : prompt.includes('0') ? looped : 'DONE'),
  });
  const { stdout, exitCode } = await box.cli([
    'eval',
    box.target,
    '--eval-dataset',
    box.write('t.jsonl', jsonl(doneRows(5))),
    '--min-score',
    90,
  ]);
  expect([exitCode, box.api.requests.filter(({ role }) => role === 'task').length]).toEqual([1, 5]);
  expect(stdout).toContain('went round in a loop');
});

test('on Windows it says at once that it needs WSL', async () => {
  const box = await sandbox();
  const asWindows = `--import=data:text/javascript,Object.defineProperty(process,'platform',{value:'win32'})`;
  expect(await box.cli(['discover'], { env: { NODE_OPTIONS: asWindows } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('WSL'),
  });
});
