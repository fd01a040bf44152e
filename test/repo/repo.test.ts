import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { readScore } from '../../src/repo/commands.ts';
import { SELECTIONS } from '../../src/repo/selection.ts';
import { protects } from '../../src/repo/step.ts';
import { fc, forAll } from '../support/property.ts';
import { ROOT } from '../support/sandbox.ts';
import { callsInTurn } from '../support/scripts.ts';
import { isRunning, sandbox, snapshot } from '../support/testing.ts';

const INCREMENT = 'echo $((GEMINI_EVOLVE_PARENT_SCORE + 1)) > n';

async function counter(settings) {
  const box = await sandbox(settings);
  box.repo('app', { n: '0\n', '.gitignore': 'ignored\n', 'test/check': 'x' });
  return Object.assign(box, {
    run: (mutate, evaluate, ...flags) =>
      box.cli(['repo', '--mutate', mutate, '--evaluate', evaluate, '--data', '../data.json', ...flags], { cwd: 'app' }),
    data: () => JSON.parse(box.read('data.json')),
    scores: () => box.data().solutions.map(({ score }) => score),
  });
}

test("it climbs, and never touches or runs the user's files, index, branches, stash or hooks", async () => {
  const box = await counter();
  box.write('app/n', 'stashed');
  box.git('app', 'stash');
  box.write('app/n', 'staged');
  box.git('app', 'add', 'n');
  box.write('app/ignored', 'mine');
  for (const hook of ['post-checkout', 'pre-commit', 'post-commit', 'reference-transaction', 'post-index-change'])
    box.write(`app/.git/hooks/${hook}`, `#!/bin/sh\ntouch ${box.path('hook-ran')}\n`, 0o755);
  const theirs = () =>
    Object.entries(snapshot(box.path('app'))).filter(
      ([name]) => !/^\.git\/(objects|(logs\/)?refs\/(gemini-evolve|heads\/winner))/.test(name),
    );
  const before = theirs();

  const meddling = `git stash clear; git branch -f main; ${INCREMENT}; git -c user.name=a -c user.email=a@example.com commit -qam x`;
  const { stdout, stderr, exitCode } = await box.run(
    meddling,
    'cat n',
    '--iterations',
    3,
    '--selection',
    'best',
    '--branch',
    'winner',
  );
  expect([exitCode, box.scores(), box.exists('hook-ran'), box.list(box.tmp)]).toEqual([0, [0, 1, 2, 3], false, []]);
  expect(theirs()).toEqual(before);
  expect(stderr).toContain('uncommitted changes');
  expect(stdout).toMatch(/1 file changed[\s\S]*Lineage:\n( {2}\w{10} {2}\d\n){4}.*the gain holds/);
  expect(box.read('data.json.run/report.html')).toContain('<svg');

  const [start, first, , last] = box.data().solutions;
  expect([box.data().version, first]).toEqual([
    1,
    { commit: expect.any(String), parent: start.commit, score: 1, evaluated: true },
  ]);
  expect(box.git('app', 'rev-parse', 'winner', `refs/gemini-evolve/${last.commit}`)).toBe(
    `${last.commit}\n${last.commit}`,
  );
  expect(await box.run(INCREMENT, 'cat n', '--branch', 'winner')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('never moved'),
  });
});

test('bad steps are logged and never become a base, and no tree is evaluated twice', async () => {
  const box = await counter();
  const steps = [
    'echo broke >&2; exit 1',
    'true',
    'sleep 30',
    'echo 5 > n; rm test/check',
    'echo NaN > n',
    'echo -3 > n',
    'echo -3 > n',
    'echo 9 > ignored; echo 0.0 > n',
  ];
  const mutate = `case $GEMINI_EVOLVE_STEP in ${steps.map((step, at) => `${at + 1}) ${step};;`).join(' ')} esac`;
  const evaluate = `cat n >> ${box.path('evaluated')}; cat ignored || cat n; echo`;
  const { stderr, exitCode } = await box.run(
    mutate,
    evaluate,
    '--iterations',
    8,
    '--timeout',
    2,
    '--protect',
    'test',
    '--selection',
    'best',
  );
  expect(stderr).toMatch(
    /exited with 1 \(broke\).*\n.*changed nothing.*\n.*timed out.*\n.*test\/check, which is protected.*\n.*not a finite number.*\n.*\n.*seen before/,
  );
  expect([exitCode, box.scores(), box.read('evaluated')]).toEqual([1, [0, null, -3, 0], '0\nNaN\n-3\n0.0\n']);
  expect(box.read(/see (\S+);/.exec(stderr)[1])).toBe('broke\n');
});

test("it resumes, scores again what the user unmarked, and tells the mutation its parent's output", async () => {
  const box = await counter();
  await box.run(INCREMENT, 'cat n', '--iterations', 1, '--minimize');
  expect(await box.run(INCREMENT, 'cat n')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('made with --minimize'),
  });
  const data = box.data();
  Object.assign(data.solutions[1], { evaluated: false, note: 'mine' });
  box.write('data.json', JSON.stringify(data, null, 2));
  await box.run(
    `head -1 "$GEMINI_EVOLVE_PARENT_OUTPUT" > n`,
    'echo 7; echo -$(cat n)',
    '--iterations',
    1,
    '--minimize',
    '--selection',
    'best',
  );
  expect([box.scores(), box.data().solutions[1].note]).toEqual([[0, -1, -7], 'mine']);
});

test('a lucky measurement is not called a gain', async () => {
  const box = await counter();
  const luckyOnce = `if [ "$(cat n)" = 1 ] && mkdir ${box.path('lucky')}; then echo 9; else echo 0; fi`;
  expect(await box.run(INCREMENT, luckyOnce, '--iterations', 1)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('may be luck'),
  });
});

describe('it stops with the cause', () => {
  test('if HEAD cannot be scored, or many steps fail', async () => {
    const box = await counter();
    expect(await box.run(INCREMENT, 'echo fast')).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('HEAD cannot be scored'),
    });
    expect(await box.run('echo no key; exit 7', 'cat n')).toMatchObject({
      exitCode: 3,
      stderr: expect.stringMatching(/10 steps in a row failed.*no key/),
    });
  });

  test.each([
    ['{"version": 1, "solutions": [', 'is damaged'],
    ['{"version": 2, "solutions": []}', 'later release'],
    [
      JSON.stringify({ version: 1, solutions: [{ commit: 'a'.repeat(40), parent: null, score: 1, evaluated: true }] }),
      'another repository',
    ],
  ])('and leaves the data file %s as it is', async (content, message) => {
    const box = await counter();
    box.write('data.json', content);
    expect(await box.run(INCREMENT, 'cat n')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
    expect(box.read('data.json')).toBe(content);
  });
});

test('Ctrl-C ends the children and removes the worktrees; kill -9 loses only the steps in flight', async () => {
  const box = await counter();
  const hangsLater = `[ $GEMINI_EVOLVE_STEP -le 2 ] || { echo $$ >> ${box.path('pids')}; exec sleep 60; }; echo $$ > n`;
  const pids = () => box.read('pids').trim().split('\n').map(Number);
  for (const [signal, stored] of [
    ['SIGKILL', 3],
    ['SIGINT', 5],
  ]) {
    box.write('pids', '');
    const running = box.run(hangsLater, 'cat n', '--jobs', 2);
    await expect.poll(() => pids().length, { timeout: 30_000 }).toBe(2);
    running.kill(signal);
    const { exitCode } = await running;
    expect(box.scores()).toHaveLength(stored);
    if (signal === 'SIGKILL') for (const pid of pids()) process.kill(pid);
    else expect([exitCode, pids().filter(isRunning), box.list(box.tmp)]).toEqual([130, [], []]);
  }
});

test('--max-time ends a step that is still at work', async () => {
  const box = await counter();
  expect(await box.run('sleep 200', 'cat n', '--max-time', '1s')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('0 steps taken'),
  });
});

test('any finite number is a score, and nothing else is', async () => {
  await forAll(fc.double({ noNaN: true, noDefaultInfinity: true }), async (score) =>
    expect(readScore(`log 1\r\n ${score} \r\n\n`)).toBe(score + 0),
  );
  expect(['', 'Infinity', '1e999', '0x10', '1,5', '3 ms'].map(readScore)).toEqual(Array(6).fill(undefined));
});

test.each(['rank', 'tournament'])('%s selection prefers the better, and excludes none', (name) => {
  const random = seededRandom(1);
  const counts = [0, 0, 0, 0];
  for (let draw = 0; draw < 2000; draw++) counts[SELECTIONS[name]([0, 1, 2, 3], random)]++;
  expect(counts).toEqual(counts.toSorted((a, b) => b - a));
  expect(counts[3]).toBeGreaterThan(0);
});

test('--protect reads a pattern as .gitignore does', () => {
  expect(
    ['a/b.test.js', 'bench/.x/run', 'src/main.js', 'lib/src/a'].map(protects(['*.test.js', './bench/', '/src/a'])),
  ).toEqual([true, true, false, false]);
});

describe('the example', () => {
  async function example(settings) {
    const box = await sandbox(settings);
    cpSync(join(ROOT, 'examples', 'repo'), box.path('route'), { recursive: true });
    box.repo('route', {});
    const flags = [
      '--evaluate',
      'node evaluate.mjs',
      '--data',
      'route.json',
      '--minimize',
      '--protect',
      '*.mjs',
      '--json',
    ];
    return { box, run: async (...more) => JSON.parse((await box.cli(['repo', 'route', ...flags, ...more])).stdout) };
  }

  test('shortens the route with its scripted mutator', async () => {
    const { start, best, exitCode } = await (await example()).run(
      '--mutate',
      'node mutate.mjs',
      '--iterations',
      15,
      '--seed',
      1,
    );
    expect([best.score < start.score, exitCode]).toEqual([true, 0]);
  });

  test('takes a step with the real Gemini CLI', async () => {
    const content = `${Array.from({ length: 30 }, (_, at) => (at * 7) % 30).join('\n')}\n`;
    const { box, run } = await example({
      real: true,
      script: callsInTurn(['write_file', { file_path: 'route.txt', content }]),
    });
    await run('--mutate', './mutate-with-gemini.sh', '--iterations', 1);
    expect(box.api.requests[0].prompt).toContain('Longest leg');
    expect(box.git('route', 'show', `${JSON.parse(box.read('route.json')).solutions[1].commit}:route.txt`)).toBe(
      content.trim(),
    );
  });
});
