import { expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { BASELINE, EVOLVED } from '../support/scripts.ts';
import { easyWin, sandbox } from '../support/testing.ts';

async function threeTargets(settings) {
  const box = await easyWin(settings);
  box.write(GLOBAL, '@only-imports.md\n');
  for (const folder of ['ws/app', 'code/app']) {
    box.write(`${folder}/GEMINI.md`, BASELINE);
    box.write(`${folder}/.gemini/evolve/GEMINI.md.jsonl`, box.read(box.tasks));
  }
  return Object.assign(box, { all: (...flags) => box.cli(['evolve-all', ...flags]) });
}

test('one failing target stops no other, and namesakes get folders of their own', async () => {
  const box = await threeTargets();
  const { stdout, stderr, exitCode } = await box.all('--apply');
  expect(stderr.split('\n')[0]).toBe('3 targets, at most 400 calls.');
  expect([exitCode, stdout.split('\n').at(-1)]).toEqual([0, 'Summary: 2/3 targets improved']);
  expect(['ws', 'code'].map((folder) => box.read(`${folder}/app/GEMINI.md`))).toEqual([EVOLVED, EVOLVED]);
  expect(box.list('output')).toEqual(['.gitignore', 'app', expect.stringMatching(/^app-\w{6}$/)]);
});

test.each([['evolve-all'], ['trigger', 'run']])('%s refuses one task file for several projects', async (...command) => {
  const box = await threeTargets();
  const { exitCode, stderr } = await box.cli([...command, '--eval-dataset', box.tasks]);
  expect([exitCode, box.api.requests]).toEqual([2, []]);
  expect(stderr).toContain('--save-tasks');
});

test('--max-calls caps the whole run', async () => {
  const box = await threeTargets();
  const entries = JSON.parse((await box.all('--max-calls', 50, '--json')).stdout);
  expect(entries.map(({ verdict }) => verdict)).toEqual([undefined, 'accepted', undefined]);
  expect(box.api.requests.length).toBeLessThanOrEqual(50);
});

test('a spent quota stops the rest, with exit 3', async () => {
  const box = await threeTargets({ script: () => API_ERRORS.dailyQuota, scriptsRules: true });
  expect(await box.all('--concurrency', 1)).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining('not started'),
  });
  expect(box.api.requests.map(({ model }) => model)).toEqual(['pro', 'flash']);
});

test('with nothing to do it says so; GEMINI_EVOLVE_PROJECT_PATHS names other folders', async () => {
  const box = await sandbox();
  box.write('other/app/.gemini/commands/a.toml', 'prompt = ');
  expect(await box.cli(['evolve-all', '--type', 'commands'])).toMatchObject({
    exitCode: 0,
    stdout: 'No commands targets found.',
  });
  const env = { GEMINI_EVOLVE_PROJECT_PATHS: '~/none:~/other' };
  expect(await box.cli(['evolve-all', '--type', 'commands'], { env })).toMatchObject({
    exitCode: 2,
    stdout: expect.stringContaining('Summary: 0/1'),
  });
});
