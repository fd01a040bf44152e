import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { fingerprint } from '../../src/core/text.ts';
import { GLOBAL, ROOT } from '../support/sandbox.ts';
import { BASELINE, EVOLVED, learner, RULE } from '../support/scripts.ts';
import { jsonOf, sandbox } from '../support/testing.ts';

const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures/format-1', name), 'utf8');

/** The home that release 1.0.0 left. State files are named after hashes of paths, so those names are made anew. */
async function oldHome() {
  const box = await sandbox({ script: learner() });
  for (const [name, stored] of Object.entries(JSON.parse(fixture('home.json')))) {
    const text = stored.replaceAll('{{HOME}}', box.home);
    const { target, folder } = /\/(?:runs|applied)\//.test(name) ? JSON.parse(text) : {};
    const hashes = [target, folder].map((path) => path && fingerprint(path));
    box.write(
      name.replace(/\b[0-9a-f]{16}\b/g, () => hashes.shift()),
      text,
    );
  }
  return box;
}

test('its runs are listed, shown, applied and rolled back, with no call', async () => {
  const box = await oldHome();
  expect((await jsonOf(box, 'runs')).map(({ run, verdict, applied }) => [dirname(run), verdict, applied])).toEqual([
    ['global', 'accepted', true],
    ['generated', 'unfinished', false],
    ['stopped', 'unfinished', false],
    ['ask', 'unfinished', false],
    ['finished', 'no clear difference', false],
    ['finished', 'accepted', false],
  ]);
  const { stdout } = await box.cli(['evolve', 'finished/GEMINI.md', '--resume']);
  for (const line of [`+${RULE}`, 'PASS holdout: +100.0 points', 'Verdict: accepted']) expect(stdout).toContain(line);
  expect(box.read('output/finished/20270102_135124/report.html')).toContain('Here it is. DONE');
  expect(await jsonOf(box, 'eval', 'finished/GEMINI.md', '--resume')).toMatchObject({ score: 0, calls: 16 });

  expect((await box.cli(['show', 'finished/20270102_135124'])).stdout).toContain(`+${RULE}`);
  await box.cli(['apply', 'finished/20270102_135124']);
  expect(box.read('finished/GEMINI.md')).toBe(EVOLVED);
  for (const target of ['finished/GEMINI.md', GLOBAL]) await box.cli(['rollback', target]);
  expect([box.read('finished/GEMINI.md'), box.read(GLOBAL)]).toEqual([BASELINE, BASELINE.replaceAll('\n', '\r\n')]);
  expect(box.api.requests).toEqual([]);
});

test.each([
  ['stopped', 'Question'],
  ['generated', 'Be DONE. Question'],
])('its run in %s/ resumes from the stored tasks and answers', async (folder, opening) => {
  const box = await oldHome();
  for (const name of ['tasks.jsonl', GLOBAL]) rmSync(box.path(name));
  const metrics = await jsonOf(box, 'evolve', `${folder}/GEMINI.md`, '--resume', '--apply');
  expect([metrics.verdict, box.read(`${folder}/GEMINI.md`)]).toEqual(['accepted', EVOLVED]);
  // The original's first answers were stored, so the rewrite's trials come sooner than in a new run.
  const trials = box.api.requests.filter(({ role }) => role === 'task');
  expect(trials[0].prompt).toContain(opening);
  expect(metrics.calls).toBe(metrics.calls_by_role.earlier + box.api.requests.length);
  expect(box.read(`${metrics.output_dir}/journal.jsonl`)).toMatch(/^\{"format_version":1/);
  expect(trials.findIndex(({ context }) => context.includes(RULE))).toBeLessThan(2);
});

test("a trigger goes on with its stopped run, and knows the day's requests", async () => {
  const box = await oldHome();
  rmSync(box.path(GLOBAL));
  const ledger = '.local/state/gemini-evolve/requests.jsonl';
  box.write(ledger, box.read(ledger).replace(/"time":\d+/g, `"time":${Date.now()}`));
  const round = (...flags) => box.cli(['trigger', 'run', '--type', 'commands', ...flags]);
  expect((await round('--daily-requests', 6)).stderr).toContain('6 requests in 24 hours');
  expect((await round()).stderr).toMatch(/resuming ask\/20270102_135127[\s\S]*accepted/);
});

test('repo goes on from its data file', async () => {
  const box = await oldHome();
  box.write('counter/n', '0\n');
  box.git('counter', 'init', '-q', '-b', 'main');
  await execa('git', ['fast-import', '--quiet'], { cwd: box.path('counter'), input: fixture('counter.git-export') });
  const commands = ['--mutate', 'echo $(($(cat n) + 1)) > n', '--evaluate', 'cat n', '--selection', 'best'];
  const { best } = await jsonOf(box, 'repo', 'counter', ...commands, '--data', 'counter.json', '--iterations', 1);
  expect(best.score).toBe(4);
});
