import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { BASELINE, doneRows, EVOLVED, learner, RULE } from '../support/scripts.ts';
import { easyWin, jsonOf, onTerminal, sandbox } from '../support/testing.ts';
import { WORLDS } from '../support/worlds.ts';

const [YES, NO] = ['y', 'n'];

test("a bare apply takes only this project's result, shows the diff, and otherwise lists what waits", async () => {
  const box = await sandbox({ script: learner() });
  for (const name of ['one', 'two'])
    box.repo(name, { 'GEMINI.md': BASELINE, '.gemini/evolve/GEMINI.md.jsonl': jsonl(doneRows()) });
  expect((await box.cli(['evolve'], { cwd: 'one' })).stderr).toContain(`this is about ${box.path('one/GEMINI.md')}`);
  const elsewhere = await box.cli(['apply'], { cwd: 'two' });
  expect([elsewhere.exitCode, box.read('one/GEMINI.md')]).toEqual([2, BASELINE]);
  expect(elsewhere.stderr).toMatch(/gemini-evolve apply one\/\d+_\d+/);
  expect((await box.cli(['trigger', 'status'])).stdout).toMatch(/Results that wait:\n {2}gemini-evolve apply one/);
  expect((await box.cli(['apply'], { cwd: 'one' })).stdout).toContain(`+${RULE}`);
  expect(box.read('one/GEMINI.md')).toBe(EVOLVED);
});

test('with no file at all, a bare evolve says how to start one', async () => {
  const box = await sandbox();
  expect(await box.cli(['evolve'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--want') });
});

test('show prints a past result again, and --open hands its report to the browser', async () => {
  const box = await easyWin();
  const { stdout } = await box.evolve();
  const calls = box.api.requests.length;
  for (const opener of ['open', 'xdg-open'])
    box.write(`bin/${opener}`, `#!/bin/sh\necho "$1" > ${box.path('opened')}\n`, 0o755);
  const shown = await box.cli(['show', '--open'], { env: { PATH: `${box.path('bin')}:${box.env.PATH}` } });
  expect(shown.stdout).toContain(`+${RULE}`);
  expect(stdout).toContain(shown.stdout.split('\n').slice(1).join('\n'));
  await expect.poll(() => box.exists('opened') && box.read('opened')).toBe(`${box.runFolder()}/report.html\n`);
  expect(box.api.requests).toHaveLength(calls);
});

describe('after an edit of the file', () => {
  test('apply refuses, and --merge keeps both, recorded as not measured', async () => {
    const box = await easyWin();
    await box.evolve();
    const edited = BASELINE.replace('# Rules\n', '# Rules\n\nMine.\n');
    box.write(GLOBAL, edited);
    expect(await box.cli(['apply'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--merge') });
    expect((await box.cli(['apply', '--merge'])).stdout).toContain('not measured in this form');
    expect(box.read(GLOBAL)).toBe(`${edited}${RULE}\n`);
    expect(await jsonOf(box, 'runs')).toMatchObject([{ applied_form: 'merged' }]);
    await box.cli(['rollback', box.target]);
    expect(box.read(GLOBAL)).toBe(edited);
  });

  test('a file that is gone is named as such, with or without --merge', async () => {
    const box = await easyWin();
    await box.evolve();
    rmSync(box.target);
    for (const flags of [[], ['--merge']])
      expect((await box.cli(['apply', ...flags])).stderr).toContain('is gone since it was measured');
  });

  test('--merge refuses a clash', async () => {
    const teach = learner();
    const reworded = `Why: reworded.\n<new_text>\n# Rules\n\n${RULE}\n</new_text>`;
    const box = await easyWin({ script: (request) => (request.role === 'reflect' ? reworded : teach(request)) });
    box.write(GLOBAL, '# Rules\n\n- End every answer with a word.\n');
    expect((await box.evolve()).exitCode).toBe(0);
    const edited = box.write(GLOBAL, '# Rules\n\n- End every answer with a joke.\n');
    expect(await box.cli(['apply', '--merge'])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('same passage'),
    });
    expect(box.read(edited)).toContain('a joke');
  });

  test('rollback asks on a terminal before it sets the edit aside', async () => {
    const box = await easyWin();
    await box.evolve(['--apply']);
    box.write(GLOBAL, `${EVOLVED}- Mine.\n`);
    const rollback = (key) => onTerminal(box, ['rollback', box.target], [['Roll back', key]]);
    expect([(await rollback(NO)).exitCode, box.read(GLOBAL)]).toEqual([1, `${EVOLVED}- Mine.\n`]);
    expect([(await rollback(YES)).exitCode, box.read(GLOBAL)]).toEqual([0, BASELINE]);
  });
});

test('apply --pick writes the chosen changes alone, and needs a terminal', async () => {
  const box = await sandbox({ world: WORLDS.sparse, seed: 3 });
  const { baseline } = WORLDS.sparse;
  box.write(GLOBAL, baseline);
  const { verdict, output_dir: folder } = await jsonOf(box, 'evolve', '--seed', 3);
  const added = (text) => text.split('\n').filter((line) => !baseline.includes(line));
  const all = added(box.read(`${folder}/evolved.md`));
  expect([verdict, all.length > 1]).toEqual(['accepted', true]);
  expect(await box.cli(['apply', '--pick'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('terminal'),
  });

  const answers = all.map((_, at) => [`Change ${at + 1} of`, at ? NO : YES]);
  const { text } = await onTerminal(box, ['apply', '--pick'], answers);
  expect(text).toMatch(/Rule: .*\s+Kept: \d+ of \d+ before.*\s+It broke on: /);
  expect(added(box.read(GLOBAL))).toEqual(all.slice(0, 1));
  expect(await jsonOf(box, 'runs')).toMatchObject([{ applied_form: 'part' }]);
  expect((await box.cli(['apply', folder, '--merge'])).stderr).toContain('To choose again, first undo it');
  await box.cli(['rollback', box.path(GLOBAL)]);
  expect(box.read(GLOBAL)).toBe(baseline);
});

describe('a run spread over several sittings ends as it would in one', () => {
  const essence = ({ verdict, calls, improvement_pct, evolved_size }) => ({
    verdict,
    calls,
    improvement_pct,
    evolved_size,
  });

  test('under --max-requests, which is never passed', async () => {
    const box = await easyWin();
    const whole = await jsonOf(box, 'evolve', box.target, '--eval-dataset', box.tasks, '--seed', 1);
    box.api.requests.length = 0;
    const stopped = await box.evolve(['--seed', 1, '--max-requests', 12]);
    expect([stopped.exitCode, box.api.requests.length]).toEqual([3, 12]);
    expect(stopped.stderr).toMatch(/To go on: .* --max-requests 24$/);
    expect(stopped.stderr).toMatch(/or \d+ requests if it has rules to mend\n +at most 200 calls and 12 requests/);
    expect(essence(await jsonOf(box, 'evolve', '--resume', '--max-requests', 500))).toEqual(essence(whole));
  });

  test('on a quota of 12 requests a day', async () => {
    const teach = learner();
    let left = Number.POSITIVE_INFINITY;
    const box = await easyWin({
      scriptsRules: true,
      script: (request) => (left-- > 0 ? teach(request) : API_ERRORS.dailyQuota),
    });
    const whole = await jsonOf(box, 'evolve', box.target, '--eval-dataset', box.tasks, '--seed', 1);
    left = 12;
    let day = await box.evolve(['--seed', 1]);
    for (let days = 1; day.exitCode === 3 && days < 5; days++) {
      left = 12;
      day = await box.cli(['evolve', '--resume', '--json']);
    }
    expect(essence(JSON.parse(day.stdout))).toEqual(essence(whole));
  });
});
