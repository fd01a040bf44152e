import { mkdirSync } from 'node:fs';
import { execa } from 'execa';
import { parse } from 'plist';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/core/process.ts';
import { launchd } from '../../src/triggers/launchd.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { EVOLVED } from '../support/scripts.ts';
import { easyWin, sandbox } from '../support/testing.ts';

const SPOOL = '/var/spool/cron/crontabs';
const realCrontab = findProgram('crontab');
const canIsolate =
  realCrontab && !(await execa('unshare', ['-m', 'mount', '-t', 'tmpfs', 'none', SPOOL], { reject: false })).failed;
if (!canIsolate && process.env.REQUIRE_ALL_TESTS)
  throw new Error('The crontab test needs cron and a private mount namespace.');
if (!canIsolate)
  process.stderr.write('Skipped the crontab test: it needs cron, and root for a private mount namespace.\n');

test.skipIf(!canIsolate)(
  "on Debian's crontab, the entry runs as cron would run it, and other entries stay",
  async () => {
    const box = await easyWin();
    // The real program, on a spool of this test's own.
    mkdirSync(box.path('spool'));
    box.write(
      'bin/crontab',
      `#!/bin/sh\nexec unshare -m sh -c 'mount --bind "$0" ${SPOOL} && exec ${realCrontab} "$@"' ${box.path('spool')} "$@"\n`,
      0o755,
    );
    box.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
    const crontab = async (args, input) =>
      (await execa('crontab', args, { env: box.env, input, stripFinalNewline: false })).stdout;
    const trigger = (...args) => box.cli(['trigger', ...args]);
    expect((await trigger('cron-status')).stdout).toContain('Not installed');
    const theirs = '# Mine\nMAILTO=""\n5 4 * * * echo 100\\%\n';
    await crontab(['-'], theirs);

    const flags = ['--eval-dataset', 'tasks.jsonl', '-o', "100% it's", '--apply'];
    await trigger('cron-install', '--interval', 5, ...flags);
    expect((await trigger('cron-install', '--interval', 36, ...flags)).stderr).toContain(
      'Your login depends on GEMINI_API_KEY',
    );
    const table = await crontab(['-l']);
    const [, command] = /^# BEGIN gemini-evolve\n\d+ \* \* \* \* (.*)\n# END gemini-evolve\n$/.exec(
      table.slice(theirs.length),
    );
    expect([table.startsWith(theirs), command.includes('dummy'), /(?<!\\)%/.test(command)]).toEqual([
      true,
      false,
      false,
    ]);

    const { PATH, ...login } = box.env;
    const tick = () =>
      execa('/bin/sh', ['-c', command.replaceAll('\\%', '%')], { cwd: '/', env: login, extendEnv: false });
    await tick();
    expect([box.read(GLOBAL), box.exists("100% it's/global")]).toEqual([EVOLVED, true]);
    await tick();
    expect(box.read('.gemini/evolve.log')).toContain('less than 36 hours ago');
    expect((await trigger('cron-status')).stdout).toMatch(/every 36 hours\nLast run: 2\S+, 1 applied/);

    await trigger('cron-remove');
    expect(await crontab(['-l'])).toBe(theirs);
  },
);

test('a crontab that cannot be read is never written over', async () => {
  const box = await sandbox();
  box.write(
    'bin/crontab',
    `#!/bin/sh\n[ "$1" = -l ] || touch ${box.path('written')}\necho "not allowed" >&2; exit 1\n`,
    0o755,
  );
  process.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
  const { crontab } = await import('../../src/triggers/crontab.ts');
  await expect(crontab.install({ command: ['x'], env: {} })).rejects.toThrow('cannot be read: not allowed');
  expect(box.exists('written')).toBe(false);
});

test('the launchd job reads back from its plist, whatever its paths hold', async () => {
  const box = await sandbox();
  box.write('bin/launchctl', `#!/bin/sh\necho "$1" >> ${box.path('calls')}\n`, 0o755);
  process.env.PATH = box.path('bin');
  const launch = { command: ['/opt/<node> & "co"', ']]></string>', '--every', '36'], env: { PATH: '/a&b' } };
  const path = await launchd.install(launch);
  expect(parse(box.read(path))).toMatchObject({
    Label: 'com.gemini-evolve.scheduled',
    ProgramArguments: launch.command,
    EnvironmentVariables: launch.env,
    StartCalendarInterval: { Minute: 17 },
    StandardOutPath: box.path('.gemini/evolve.log'),
    StandardErrorPath: box.path('.gemini/evolve-error.log'),
  });
  expect([await launchd.interval(), await launchd.remove(), await launchd.interval()]).toEqual([36, true, undefined]);
  expect(box.read('calls')).toBe('bootout\nbootstrap\nbootout\n');
});
