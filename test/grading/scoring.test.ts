import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runCheck } from '../../src/grading/checks/registry.ts';
import { keywordGrade, readGrades } from '../../src/grading/row-judge.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { between } from '../support/simulated-model.ts';
import { sandbox } from '../support/testing.ts';

const transcript = {
  answer: ' Use pnpm add zod.\n',
  stop: 'done',
  trace: { skills: ['pr'], tools: [{ name: 'read_file', args: { file_path: 'src/a.ts' } }] },
};

const resultsOf = (checks, given, folder) =>
  Promise.all(checks.map((check) => runCheck(check, given, (_, look) => look(folder))));
const passes = async (...args) => (await resultsOf(...args)).map(({ passed }) => passed);

test.each([
  [{ type: 'equals', value: 'Use pnpm add zod.' }, { value: 'Use pnpm' }],
  [{ type: 'contains', value: 'pnpm' }, { value: 'PNPM' }],
  [{ type: 'icontains', value: 'PNPM' }, { value: 'yarn' }],
  [{ type: 'starts-with', value: 'Use' }, { value: 'pnpm' }],
  [{ type: 'regex', value: '(?i)\\bPNPM add' }, { value: '\\bnpm' }],
  [{ type: 'max-words', value: '4' }, { value: '3' }],
  [{ type: 'tool-used', value: 'read_file', args: 'src/' }, { args: 'test/' }],
  [{ type: 'skill-used', value: 'pr' }, { value: 'other' }],
  [{ type: 'max-tool-calls', value: '1' }, { value: '0' }],
])('%j passes, its changed form fails, and not- turns both round', async (check, change) => {
  const forms = [check, { ...check, ...change }].flatMap((one) => [one, { ...one, type: `not-${one.type}` }]);
  expect(await passes(forms, transcript)).toEqual([true, false, false, true]);
});

test.each([
  [{ type: 'is-json' }, '{"a": 1}', true],
  [{ type: 'is-json' }, 'null', true],
  [{ type: 'is-json' }, 'Here: {}', false],
  [{ type: 'max-words', value: '10' }, '我们今天发布新的版本'.repeat(56), false],
  [{ type: 'max-words', value: '10' }, 'วันนี้เราจะออกรุ่นใหม่'.repeat(9), false],
  [{ type: 'max-words', value: '10' }, '我们今天发布新的版本。', true],
  [{ type: 'max-words', value: '3' }, 'Add date-fns src/a.ts', true],
])('%j on %s passes: %s', async (check, answer, passed) => expect(await passes([check], { answer })).toEqual([passed]));

test('a regex that runs away is named, hangs nothing, and is never a score', async () => {
  const box = await sandbox({ script: ({ prompt }) => (prompt === '0' ? `${'a'.repeat(60)}!` : 'aa') });
  const rows = ['0', '1', '2', '3'].map((task_input) => ({ task_input, checks: ['regex: ^(a+)+$'] }));
  const { stdout, stderr } = await box.cli([
    'eval',
    box.write(GLOBAL, 'Rule.'),
    '--eval-dataset',
    box.write('t.jsonl', jsonl(rows)),
  ]);
  expect(stderr).toContain('The regex ^(a+)+$ runs away');
  expect(stdout).toContain('scores 100.0 on 3 tasks');
});

test("workspace checks see files, never through a link; a command has a time-out and none of the user's keys", async () => {
  const box = await sandbox();
  box.write('work/a.txt', 'hello');
  symlinkSync(box.write('secret.txt', 'hello'), box.path('work/link.txt'));
  process.env.MY_TOKEN = 'private-value';
  const findings = await resultsOf(
    [
      { type: 'file-exists', value: 'a.txt' },
      { type: 'file-contains', path: 'a.txt', value: 'hell' },
      { type: 'file-contains', path: 'link.txt', value: 'hell' },
      { type: 'command', value: 'env; cat a.txt' },
      { type: 'command', value: 'sleep 30', timeout: 0.2 },
      { type: 'not-file-contains', path: '*.txt', value: 'hell' },
      { type: 'not-file-contains', path: '*.txt', value: 'bye' },
      { type: 'not-file-contains', path: 'src/*.ts', value: 'bye' },
      { type: 'not-command', value: 'env; cat a.txt' },
    ],
    {},
    box.path('work'),
  );
  expect(findings.map(({ passed }) => passed)).toEqual([true, true, false, true, false, false, true, false, false]);
  expect(findings[8].feedback).toContain('hello');
  expect(findings[8].feedback).not.toMatch(new RegExp(`private-value|GEMINI_API_KEY|HOME=${box.home}`));
});

test('the weights of the judge and the keyword score are those of the original', () => {
  expect(
    readGrades('[{"case": 1, "feedback": "", "correctness": 10, "procedure": 5, "conciseness": 0}]', 1)[0].score,
  ).toBe(0.65);
  expect(
    readGrades('[{"case": 1, "feedback": "", "correctness": 10, "procedure": 5, "conciseness": 0}]', 2),
  ).toBeUndefined();
  expect(keywordGrade('uses pnpm', 'I like PNPM.').score).toBeCloseTo(0.65);
});

test.each([
  [[0.9, 0.9, 0.9], 0.9],
  [['9/10', '4.5 out of 5', '90%'], 0.9],
  [[90, 90, 90], 0.9],
  [[0.5, 10, 10], 0.525],
  [['1/10', '1/10', '1/10'], 0.1],
  [[0, 0, 0], 0],
  [[1, 1, 1], undefined],
  [[12, 9, 9], undefined],
  [['good', 9, 9], undefined],
])('the grades %j mean %s', ([correctness, procedure, conciseness], score) => {
  expect(
    readGrades(JSON.stringify([{ case: 1, feedback: '', correctness, procedure, conciseness }]), 1)?.[0].score,
  ).toBe(score);
});

describe('through the command', () => {
  const rows = Array.from({ length: 8 }, (_, at) => ({
    task_input: `Question ${at}?`,
    expected_behavior: 'An answer.',
  }));

  test('the judge gets several answers a call, blind', async () => {
    const box = await sandbox({
      script: ({ role, context }) =>
        role === 'task' ? `Under ${context.includes('NEW') ? 'one' : 'two'}.` : undefined,
    });
    const flags = [
      '--eval-dataset',
      box.write('t.jsonl', jsonl(rows)),
      '--against',
      box.write('old.md', 'OLD rule.'),
      '--seed',
      1,
    ];
    await box.cli(['eval', box.write(GLOBAL, 'NEW rule.'), ...flags]);
    const prompts = box.api.requests.filter(({ role }) => role === 'judge').map(({ prompt }) => prompt);
    expect(prompts.map((prompt) => between(prompt, 'current_text'))).toEqual(['NEW rule.']);
    expect(prompts.join()).not.toMatch(/OLD|[Bb]aseline|[Cc]andidate/);
    expect(
      prompts
        .join()
        .match(/Under \w+/g)
        .join(),
    ).toMatch(/(Under \w+),\1/);
  });

  test('checks cost no judge call; --llm-judge averages it in, and --no-llm-judge uses keywords', async () => {
    const grade = '[{"case": 1, "feedback": "Weak.", "correctness": 0, "procedure": 0, "conciseness": 0}]';
    const box = await sandbox({
      script: ({ role }) => (role === 'judge' ? grade : role === 'task' ? 'An apple.' : undefined),
    });
    const scoreOf = async (row, ...flags) => {
      const { stdout } = await box.cli([
        'eval',
        box.write(GLOBAL, 'Rule.'),
        '--eval-dataset',
        box.write('t.jsonl', jsonl([row])),
        '--json',
        ...flags,
      ]);
      const { score, calls } = JSON.parse(stdout);
      return [Number(score.toFixed(2)), calls];
    };
    const checked = { ...rows[0], checks: ['contains: apple'] };
    expect([
      await scoreOf(checked),
      await scoreOf(checked, '--llm-judge'),
      await scoreOf(rows[0], '--no-llm-judge'),
    ]).toEqual([
      [1, 2],
      [0.5, 3],
      [0.65, 2],
    ]);
  });

  test.each([
    [{ files: { '../x': '' } }, [], 'leaves the workspace'],
    [{ files: { '/etc/x': '' } }, [], 'leaves the workspace'],
    [{ files: { 'sub/.Gemini/settings.json': '' } }, [], 'would configure the CLI'],
    [{ files: { 'GEMINI.md': '' } }, [], 'would configure the CLI'],
    [{ files: { '.env': '' } }, [], 'would configure the CLI'],
    [{ checks: ['command: make'] }, [], 'needs --allow-edits'],
    [{ checks: ['command: make'], source: 'synthetic' }, ['--allow-edits'], 'not accepted in a generated row'],
    [{ checks: ['tool-used: glob'] }, ['--agent-command', 'cat'], 'needs a trace'],
    [{ checks: ['not-tool-used: run_shell'] }, [], 'which a trial is not offered'],
    [{ checks: ['not-tool-used: write_file'] }, [], 'which a trial is not offered'],
    [{ checks: ['not-skill-used: nope'] }, [], 'which is not installed'],
    [{ checks: ['command: no-such-program --all'] }, ['--allow-edits'], 'cannot start'],
    [{ should_activate: true }, [], 'only for a skill'],
  ])('a row with %j is refused before any call', async (fields, flags, message) => {
    const box = await sandbox();
    const result = await box.cli([
      'eval',
      box.write(GLOBAL, 'Rule.'),
      '--eval-dataset',
      box.write('t.jsonl', jsonl([{ ...rows[0], ...fields }])),
      ...flags,
    ]);
    expect([result.exitCode, result.stderr, box.api.requests]).toEqual([2, expect.stringContaining(message), []]);
  });

  test("a row's files are in its own workspace only, and a trace check turns capture on", async () => {
    const box = await sandbox({
      script: ({ cwd }) => (box.exists(`${cwd}/src/a.ts`) ? box.read(`${cwd}/src/a.ts`) : 'Nothing.'),
    });
    const tasks = [
      { task_input: 'One', files: { 'src/a.ts': 'LAID' }, checks: ['equals: LAID'] },
      { task_input: 'Two', checks: ['equals: Nothing.', 'max-tool-calls: 0'] },
    ];
    const { stdout } = await box.cli([
      'eval',
      box.write(GLOBAL, 'Rule.'),
      '--eval-dataset',
      box.write('t.jsonl', jsonl(tasks)),
      '--json',
      '--concurrency',
      1,
    ]);
    expect(JSON.parse(stdout).score).toBe(1);
    expect(box.api.requests.slice(1).map(({ args }) => args[args.indexOf('-o') + 1])).toEqual(['json', 'stream-json']);
  });
});
