import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BASELINE, EVOLVED, learner } from '../support/scripts.ts';
import { easyWin, occurrences } from '../support/testing.ts';

const APP = `my "app" it's $HOME`;
const HOOK = `${APP}/.git/hooks/post-commit`;

async function project(settings) {
  const box = await easyWin(settings);
  box.write(`${APP}/GEMINI.md`, BASELINE);
  box.git(APP, 'init', '-q', '-b', 'main');
  const log = () => (box.exists('.gemini/evolve.log') ? box.read('.gemini/evolve.log') : '');
  return Object.assign(box, {
    log,
    until: (text, times = 1) => expect.poll(() => occurrences(log(), text), { timeout: 60_000 }).toBe(times),
    install: (...flags) => box.cli(['trigger', 'hook-install', APP, '--eval-dataset', 'tasks.jsonl', ...flags]),
    /** With the bare PATH of a graphical client. */
    commit(folder = APP) {
      const { PATH } = box.env;
      box.env.PATH = '/usr/bin:/bin';
      box.git(folder, 'add', '-A');
      box.git(folder, 'commit', '-qm', 'Change');
      box.env.PATH = PATH;
    },
  });
}

test('a first commit evolves its target in the background, beside a hook that ends in exit 0, and commits nothing', async () => {
  const box = await project();
  box.write(HOOK, `#!/bin/sh -e\ntouch "${box.path('theirs-ran')}"\nexit 0\n`, 0o755);
  expect(
    (await box.install('--apply', '--no-mcp', '--max-size', 2, '--cooldown', 0, '--model', 'chosen')).stdout,
  ).toContain('Hook installed:');
  // The model is served by this process, so a commit that waited for the run would never return.
  box.commit();
  await box.until('applied; backup');
  expect([box.read(`${APP}/GEMINI.md`), box.exists('theirs-ran'), box.git(APP, 'rev-list', '--count', 'HEAD')]).toEqual(
    [EVOLVED, true, '1'],
  );
  expect([box.read('.gemini/GEMINI.md'), box.api.requests[1].model, box.read('.gemini/evolve-error.log')]).toEqual([
    BASELINE,
    'chosen',
    '',
  ]);

  box.commit();
  await box.until('wrote this text itself');
  box.write(`${APP}/code.js`, '');
  box.commit();
  await box.until('there is no target');
});

test('it works with core.hooksPath and in a worktree, is silent in a rebase, and without --apply only leaves a result', async () => {
  const box = await project({ script: learner() });
  box.commit();
  box.git(APP, 'config', 'core.hooksPath', box.path('shared hooks'));
  await box.install();
  box.git(APP, 'worktree', 'add', '-q', box.path('second'));
  box.write('second/GEMINI.md', `${BASELINE}- More.\n`);
  box.commit('second');
  await box.until('the result waits');
  expect(box.log()).toContain(box.path('second/GEMINI.md'));

  const before = box.log();
  box.git('second', 'rebase', '--force-rebase', 'main');
  // Another repository that shares the hooks folder did not ask for it.
  box.repo('other', { 'a.txt': '' });
  box.git('other', 'config', 'core.hooksPath', box.path('shared hooks'));
  box.write('other/GEMINI.md', BASELINE);
  box.commit('other');
  await sleep(2000);
  expect(box.log()).toBe(before);
});

test.each([undefined, '#!/bin/bash\necho caf\xe9\n', '#!/bin/sh', 'echo no shebang'])(
  'installing twice changes nothing, and removal restores %j',
  async (earlier) => {
    const box = await project();
    if (earlier) box.write(HOOK, Buffer.from(earlier, 'latin1'), 0o755);
    const hook = () => (box.exists(HOOK) ? readFileSync(box.path(HOOK), 'latin1') : undefined);
    await box.install();
    const once = hook();
    await box.install();
    expect(hook()).toBe(once);
    expect(once).toMatch(/# BEGIN gemini-evolve\n[\s\S]*\n# END gemini-evolve/);
    expect((await box.cli(['trigger', 'hook-remove'], { cwd: APP })).stdout).toBe('Hook removed.');
    expect(hook()).toBe(earlier);
  },
);

test("the original's block is replaced; a hook in another language, or outside git, is an error", async () => {
  const box = await project();
  box.write(HOOK, '#!/bin/sh\necho mine\n# BEGIN gemini-evolve\nold-command --apply\n# END gemini-evolve\n', 0o755);
  await box.install();
  expect(box.read(HOOK)).toMatch(/^#!\/bin\/sh\n# BEGIN[\s\S]*# END gemini-evolve\necho mine\n$/);
  expect(box.read(HOOK)).not.toContain('--apply');

  box.write(HOOK, '#!/usr/bin/env python3\n');
  expect(await box.install()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/left alone[\s\S]*trigger run .*--commit HEAD/),
  });
  expect(box.read(HOOK)).toBe('#!/usr/bin/env python3\n');
  expect(await box.cli(['trigger', 'hook-install'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Not a git repository'),
  });
});

test("under Husky 9 the block goes in the user's script, which an install does not erase", async () => {
  const box = await project();
  const installHusky = () => {
    box.write(`${APP}/.husky/_/h`, 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n');
    box.write(`${APP}/.husky/_/post-commit`, '#!/bin/sh\n. "$(dirname "$0")/h"', 0o755);
  };
  installHusky();
  box.git(APP, 'config', 'core.hooksPath', '.husky/_');
  box.write(`${APP}/.husky/post-commit`, 'true\n');
  await box.install('--dry-run');
  installHusky();
  box.commit();
  await box.until('dry run after');
});

test('a trigger carries proxy and certificate variables, but no password', async () => {
  const box = await project();
  const env = {
    https_proxy: 'http://127.0.0.1:9',
    HTTP_PROXY: 'http://me:hunter2@127.0.0.1:9',
    NODE_EXTRA_CA_CERTS: box.write('ca.pem', ''),
  };
  const { stderr } = await box.cli(['trigger', 'hook-install', APP], { env });
  expect(box.read(HOOK)).toMatch(/https_proxy=http:\/\/127\.0\.0\.1:9.*NODE_EXTRA_CA_CERTS=/);
  expect([box.read(HOOK).includes('hunter2'), stderr]).toEqual([false, expect.stringContaining('HTTP_PROXY')]);
});
