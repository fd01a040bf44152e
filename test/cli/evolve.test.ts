import { chmodSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { GLOBAL, jsonl, ROOT } from '../support/sandbox.ts';
import { BASELINE, doneRows, EVOLVED, learner, never, RULE } from '../support/scripts.ts';
import { between } from '../support/simulated-model.ts';
import { easyWin, isRunning, sandbox } from '../support/testing.ts';

const modelsOf = (box, role) => [
  ...new Set(box.api.requests.filter((request) => request.role === role).map(({ model }) => model)),
];

function oldCli(box) {
  box.write('old/package.json', '{"name": "@google/gemini-cli", "version": "0.9.0"}');
  return dirname(box.write('old/dist/gemini', '', 0o755));
}

describe("the original's interface", () => {
  test('--version', async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect((await (await sandbox()).cli(['--version'])).stdout).toBe(`gemini-evolve, version ${version}`);
  });

  test('an applied run prints the lines, and leaves the files, that scripts look for', async () => {
    const box = await easyWin();
    const { stdout, stderr, exitCode } = await box.evolve(['--apply']);
    const lines = [
      'PASS non_empty',
      'PASS size_limit',
      'PASS growth_limit',
      'train=6 val=3 holdout=3',
      'Evolution Results',
      'Evolution improved global by +100.0%',
      'Results saved to',
      'Applied:',
      'Backup:',
      `+${RULE}`,
    ];
    for (const line of lines) expect(stdout).toContain(line);
    expect(stderr).toMatch(/likely takes \d+ requests.*\n {2}at most 200 calls and 2,000 requests/);
    expect([exitCode, `${stdout}${stderr}`.includes('\x1b')]).toEqual([0, false]);

    const folder = box.runFolder();
    expect(basename(folder)).toMatch(/^\d{8}_\d{6}$/);
    expect(box.backups()).toEqual([expect.stringMatching(/^GEMINI\.md\.\d{8}_\d{6}\.bak$/)]);
    expect(
      [`${folder}/baseline.md`, `.gemini/${box.backups()[0]}`, `${folder}/evolved.md`, GLOBAL].map(box.read),
    ).toEqual([BASELINE, BASELINE, EVOLVED, EVOLVED]);
    expect(JSON.parse(box.read(`${folder}/metrics.json`))).toMatchObject({
      format_version: 2,
      target_name: 'global',
      target_path: box.target,
      baseline_score: 0,
      evolved_score: 1,
      improvement_pct: 100,
      baseline_size: BASELINE.length,
      evolved_size: EVOLVED.length,
      generations: expect.any(Number),
      elapsed_seconds: expect.any(Number),
      constraints_passed: true,
      timestamp: expect.any(String),
      meets_min_improvement: true,
      min_improvement_pct: 2,
      calls: box.api.requests.length,
      api_requests: box.api.requests.length,
      calls_by_role: { holdout: 16, audit: 1 },
    });
    expect(
      [folder, `${folder}/journal.jsonl`, `${folder}/report.html`].map((path) => statSync(path).mode & 0o077),
    ).toEqual([0, 0, 0]);
    expect([modelsOf(box, 'task'), modelsOf(box, 'reflect')]).toEqual([['flash'], ['pro']]);
  });

  test('a dry run with one golden row makes no call, and needs no gemini', async () => {
    const box = await easyWin();
    box.write('tasks.jsonl', jsonl([{ task_input: 'Hi', expected_behavior: 'Greets', source: 'golden' }]));
    const { stdout, exitCode } = await box.evolve(['--dry-run', '--eval-source', 'golden'], {
      env: { PATH: '/nowhere' },
    });
    expect(stdout).toMatch(
      /train=1 val=0 holdout=0\nPASS non_empty.*\nPASS size_limit.*\nPASS growth_limit.*\nDry run — skipping optimization\./,
    );
    expect([exitCode, box.exists('output')]).toEqual([0, false]);
  });

  test('the GA uses distinct strategies, shows failures and the allowance; a flag beats a variable beats a default', async () => {
    const box = await easyWin();
    renameSync(box.path('.gemini'), box.path('elsewhere'));
    const names = {
      HOME: '~/elsewhere',
      OUTPUT: 'results',
      POPULATION: '7',
      GENERATIONS: '9',
      MUTATOR_MODEL: 'mutator',
      JUDGE_MODEL: 'judge',
      DATASET_MODEL: 'writer',
      NO_MCP: 'yes',
    };
    const env = Object.fromEntries(Object.entries(names).map(([name, value]) => [`GEMINI_EVOLVE_${name}`, value]));
    box.write('elsewhere/GEMINI.md', `${BASELINE}- DONE is a good word.\n`);
    const { stdout } = await box.cli(
      [
        'evolve',
        'elsewhere/GEMINI.md',
        '--engine',
        'ga',
        '-g',
        1,
        '--dataset-size',
        12,
        '--allow-tool',
        'mcp_a_b',
        '--json',
      ],
      { env },
    );

    expect(JSON.parse(stdout)).toMatchObject({
      target_name: 'global',
      generations: 1,
      output_dir: expect.stringContaining('/results/global/'),
    });
    const prompts = box.api.requests.filter(({ role }) => role === 'mutate').map(({ prompt }) => prompt);
    expect(prompts.map((prompt) => /Strategy: (\w+)/.exec(prompt)[1]).sort()).toEqual([
      'add_examples',
      'clarity',
      'condense',
      'expand_edge_cases',
      'reorder_priority',
      'restructure',
      'sharpen_constraints',
    ]);
    expect([between(prompts[0], 'answer'), between(prompts[0], 'feedback')]).toEqual([
      'Here it is.',
      'It leaves out "DONE".',
    ]);
    expect(prompts[0]).toContain('at most 204 characters longer');
    expect(['task', 'mutate', 'audit', 'dataset'].flatMap((role) => modelsOf(box, role))).toEqual([
      'mutator',
      'mutator',
      'judge',
      'writer',
    ]);
  });

  test('--no-deploy-mode, --capture-trace, the budget and the model flags reach the calls', async () => {
    const box = await easyWin();
    box.settings({ model: { name: 'from-settings' } });
    const { stderr, exitCode } = await box.evolve([
      '--no-deploy-mode',
      '--capture-trace',
      '--reflection-model',
      'thinker',
      '--gepa-budget',
      'medium',
      '--approval-mode',
      'default',
    ]);
    const trials = box.api.requests.filter(({ role }) => role === 'task');
    expect(
      trials.every(
        ({ prompt, context, args }) =>
          prompt.includes('Be helpful') && !context.includes('Be helpful') && args.includes('default'),
      ),
    ).toBe(true);
    expect(between(box.api.requests.find(({ role }) => role === 'reflect').prompt, 'trace')).toBe(
      'No tool was called.',
    );
    expect([exitCode, modelsOf(box, 'task'), modelsOf(box, 'reflect')]).toEqual([0, ['from-settings'], ['thinker']]);
    expect(stderr).toContain('at most 400 calls');
  });
});

describe('a file is never overwritten without proof', () => {
  test('no gain: exit 1, and --apply is skipped', async () => {
    const box = await easyWin({ script: learner(RULE, () => 'Never right.') });
    const { stdout, exitCode } = await box.evolve(['--apply']);
    expect([exitCode, box.read(GLOBAL), box.backups()]).toEqual([1, BASELINE, []]);
    expect(stdout).toContain('--apply: skipped — the result was rejected');
  });

  test('a candidate that fails a static gate costs no trial', async () => {
    const box = await easyWin({ script: learner(`${RULE} Ask @someone`) });
    const { stdout } = await box.evolve();
    expect(stdout).toContain('failed the structure gate');
    expect(box.api.requests.filter(({ context }) => context.includes(RULE))).toEqual([]);
  });

  test.each(['audit', 'judge'])(
    '%s replies that cannot be read stop the run, and a resume asks again',
    async (role) => {
      const teach = learner();
      const box = await easyWin({ script: (request) => (request.role === role ? 'All fine!' : teach(request)) });
      const stopped = await box.evolve(['--apply', '--llm-judge']);
      expect([stopped.exitCode, stopped.stderr, box.read(GLOBAL)]).toEqual([
        3,
        expect.stringContaining('cannot be read'),
        BASELINE,
      ]);
      box.api.script = teach;
      await box.cli(['evolve', box.target, '--resume'], { env: { GEMINI_EVOLVE_JUDGE_MODEL: 'stronger' } });
      expect([box.read(GLOBAL), modelsOf(box, role)]).toEqual([EVOLVED, ['pro', 'stronger']]);
    },
  );

  test('a must_pass row made worse rejects a real gain', async () => {
    const box = await easyWin();
    box.write(
      'tasks.jsonl',
      jsonl([
        ...doneRows(),
        { id: 'quiet', task_input: 'Hush.', checks: ['not-contains: DONE'], must_pass: true, split: 'holdout' },
      ]),
    );
    const { stdout, exitCode } = await box.evolve(['--apply', '--seed', 1]);
    expect(stdout).toMatch(/PASS holdout[\s\S]*\nFAIL must_pass: made worse: quiet/);
    expect([exitCode, box.read(GLOBAL)]).toEqual([1, BASELINE]);
  });

  test('an edit made during the run is kept', async () => {
    const teach = learner();
    const box = await easyWin({
      script(request) {
        if (request.role === 'audit') box.write(GLOBAL, 'My own edit.');
        return teach(request);
      },
    });
    const { stdout, exitCode } = await box.evolve(['--apply']);
    expect(stdout).toMatch(/--apply: skipped — .* has changed since it was measured/);
    expect([exitCode, box.read(GLOBAL), box.backups()]).toEqual([2, 'My own edit.', []]);
  });

  test('an apply keeps the link, the mode, the BOM and the line ends', async () => {
    const box = await easyWin();
    const asSaved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const real = box.write('dotfiles/gemini.md', asSaved(BASELINE), 0o640);
    renameSync(box.target, box.path('unused'));
    symlinkSync(real, box.target);
    await box.evolve(['--apply']);
    const backup = box.path(`.gemini/${box.backups()[0]}`);
    expect([box.read(real), box.read(backup)]).toEqual([asSaved(EVOLVED), asSaved(BASELINE)]);
    expect([
      lstatSync(box.target).isSymbolicLink(),
      statSync(real).mode & 0o777,
      statSync(backup).mode & 0o777,
    ]).toEqual([true, 0o640, 0o600]);
  });

  test.each(['SIGINT', 'SIGQUIT', 'SIGUSR2'])(
    '%s leaves the file untouched, and no process or overlay behind',
    async (signal) => {
      const box = await easyWin({ script: never });
      const running = box.evolve(['--apply']);
      await expect.poll(() => box.api.requests.length, { timeout: 30_000 }).toBe(3);
      running.kill(signal);
      const { exitCode, stderr } = await running;
      expect([exitCode, box.read(GLOBAL), box.list(box.tmp)]).toEqual([130, BASELINE, []]);
      expect(stderr).toContain('--resume global/');
      await expect.poll(() => box.api.requests.filter(({ pid }) => isRunning(pid))).toEqual([]);
    },
  );
});

test.each([
  ['no gemini', (box) => box.evolve([], { env: { PATH: dirname(box.tasks) } }), 3, 'gemini CLI not found on PATH'],
  [
    'a gemini that is too old',
    (box) => box.evolve([], { env: { PATH: oldCli(box) } }),
    3,
    '0.9.0 is older than 0.38.2',
  ],
  ['a missing target', (box) => box.cli(['evolve', 'nope.md']), 2, 'does not exist'],
  ['an empty target', (box) => box.cli(['evolve', box.write('a.md', ' \n')]), 2, 'is empty'],
  ['a binary target', (box) => box.cli(['evolve', box.write('a.md', Buffer.from([0, 1]))]), 2, 'is binary'],
  [
    'a target that is not prose',
    (box) => box.cli(['evolve', '.gemini/settings.json']),
    2,
    'does not look like instructions',
  ],
  [
    'an output folder that can never be made',
    (box) => box.evolve(['-o', '/dev/fd/x'], { timeout: 60_000 }),
    2,
    'Cannot use',
  ],
  ['a folder for --markdown', (box) => box.cli(['eval', box.target, '--markdown', '.gemini']), 2, 'is a folder'],
  [
    'only holdout rows',
    (box) => box.write('tasks.jsonl', jsonl([{ ...doneRows(1)[0], split: 'holdout' }])) && box.evolve(),
    2,
    'none to learn from',
  ],
  ['a bad flag', (box) => box.evolve(['-g', '0']), 2, 'whole number from 1'],
  ['an unknown engine', (box) => box.evolve(['--engine', 'x']), 2, 'Use --engine gepa or ga'],
  [
    'a bad variable',
    (box) => box.evolve([], { env: { GEMINI_EVOLVE_POPULATION: 'many' } }),
    2,
    'GEMINI_EVOLVE_POPULATION',
  ],
  ['golden with no file', (box) => box.cli(['evolve', box.target, '--eval-source', 'golden']), 2, 'add --eval-dataset'],
  ['a shell as allowed tool', (box) => box.evolve(['--allow-tool', 'run_shell_command']), 2, 'never gets a shell'],
  [
    'broken settings',
    (box) => box.write('.gemini/settings.json', '{\n"a": }') && box.evolve(),
    2,
    'settings.json, line 2',
  ],
  [
    'a broken policy',
    (box) => box.write('.gemini/policies/a.toml', '[[rule') && box.evolve(),
    2,
    'deny rules could not hold',
  ],
  ['a comma in TMPDIR', (box) => box.evolve([], { env: { TMPDIR: '/tmp/a,b' } }), 2, 'Set TMPDIR'],
  ['a read-only target', (box) => chmodSync(box.target, 0o444) ?? box.evolve(['--apply']), 2, 'is read-only'],
  ['an output folder that cannot be made', (box) => box.evolve(['-o', `${box.tasks}/out`]), 2, 'Cannot use'],
])('%s is one clear error before any call', async (_name, run, exitCode, message) => {
  const box = await easyWin();
  const result = await run(box);
  expect(result).toMatchObject({ exitCode, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at \S+ /m);
  expect(box.api.requests).toEqual([]);
});

test.each([
  [API_ERRORS.badKey, 'Personal Google logins (free, Pro and Ultra) were retired'],
  [API_ERRORS.unknownModel, 'Choose another with --model'],
  [API_ERRORS.dailyQuota, 'Wait until it resets'],
])('a final fault ends the run with exit 3 and its cure: %#', async (reply, cure) => {
  const box = await easyWin({ script: () => reply, scriptsRules: true });
  expect(await box.evolve(['--concurrency', 2])).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(cure) });
  expect(box.api.requests.length).toBeLessThanOrEqual(2);
});

test('the workspace holds no ignored file, no backup, and not the golden set', async () => {
  let seen;
  const box = await sandbox({
    script({ cwd }) {
      seen = box.list(cwd);
    },
  });
  box.repo('app', {
    'GEMINI.md': 'Rule.',
    '.gitignore': 'ignored',
    ignored: '',
    'GEMINI.md.20270101_000000.bak': '',
    'tasks.jsonl': jsonl(doneRows(1)),
  });
  box.write('app/untracked', '');
  await box.cli(['eval', 'GEMINI.md', '--eval-dataset', 'tasks.jsonl'], { cwd: 'app' });
  expect(seen).toEqual(['.git', '.gitignore', 'GEMINI.md', 'untracked']);
});
