import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { checkProblem, typeOf } from '../../src/grading/checks/registry.ts';
import { readGolden } from '../../src/tasks/golden.ts';
import { writeRows } from '../../src/tasks/rows.ts';
import { sizesOf, splitTasks } from '../../src/tasks/split.ts';
import { fc, forAll, textOf } from '../support/property.ts';
import { jsonl } from '../support/sandbox.ts';
import { sandbox, task } from '../support/testing.ts';

const rules = { problem: ({ checks }) => checks.map(checkProblem).find(Boolean) };
const ROWS = [
  { task_input: 'Say "hi",\nthen go', expected_behavior: 'Grüßt; geht', must_pass: true },
  { task_input: 'Version?', checks: [{ type: 'contains', value: '1.10' }, { type: 'not-is-json' }] },
];
const CSV =
  'task_input,expected_behavior,must_pass,__expected1,__expected2\n"Say ""hi"",\nthen go",Grüßt; geht,true,,\nVersion?,,,contains: 1.10,not-is-json\n';

describe('the same tasks come from', () => {
  test.each([
    ['a.json', JSON.stringify(ROWS, null, 2)],
    ['comments.json', `// Mine\n${JSON.stringify(ROWS, null, 2).replace(/\n]$/, ',\n]')}`],
    ['windows.jsonl', Buffer.from(`\ufeff\r\n${jsonl(ROWS).replaceAll('\n', '\r\n\r\n')}`, 'utf16le')],
    [
      'a.yaml',
      '- task_input: |\n    Say "hi",\n    then go\n  expected_behavior: Grüßt; geht\n  must_pass: yes\n- task_input: Version?\n  expected_behavior:\n  checks:\n    - {type: contains, value: 1.10}\n    - not-is-json\n',
    ],
    ['a.csv', CSV],
    [
      'excel.CSV',
      '\ufeffsep=;\r\nMy tasks;;;;\r\n;;;;\r\nTask Input;Expected Behaviour;MUST_PASS;__expected;Expected 2\r\n"Say ""hi"",\r\nthen go";"Grüßt; geht";TRUE;;\r\n;;;;\r\nVersion?;;;Contains:1.10;not-is-json\r\n',
    ],
    ['a.tsv', Papa.unparse(Papa.parse(CSV).data, { delimiter: '\t' })],
  ])('%s', async (name, content) => {
    const box = await sandbox();
    expect(readGolden(box.write(name, content), rules).tasks).toEqual(
      ROWS.map((row) => task({ expected_behavior: undefined, ...row })),
    );
  });
});

describe('sets from other tools', () => {
  const read = async (name, content, files = {}) => {
    const box = await sandbox();
    for (const [path, text] of Object.entries(files)) box.write(path, text);
    return readGolden(box.write(name, content), rules).tasks;
  };

  test("skill-creator's evals: each expectation is judged by itself, and the files come along", async () => {
    const evals = [
      {
        id: 1,
        prompt: 'Sum it',
        expected_output: 'A total',
        files: ['evals/files/a.csv'],
        expectations: ['Says 3', 'Is brief'],
      },
    ];
    const files = { 'skill/evals/files/a.csv': '1\n2\n' };
    expect(await read('skill/evals/evals.json', JSON.stringify({ skill_name: 'sum', evals }), files)).toMatchObject([
      {
        input: 'Sum it',
        files: { 'evals/files/a.csv': '1\n2\n' },
        checks: [
          { type: 'llm-rubric', value: 'Says 3' },
          { type: 'llm-rubric', value: 'Is brief' },
        ],
      },
    ]);
  });

  test("skill-creator's trigger set", async () => {
    const rows = [
      { query: 'Sum it', should_trigger: true },
      { query: 'Sing', should_trigger: false },
    ];
    expect((await read('a.json', JSON.stringify(rows))).map(({ shouldActivate }) => shouldActivate)).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    [
      'a.yaml',
      'tests:\n- vars: {question: Hi}\n  assert:\n  - {type: contains-any, value: [a, b]}\n  - {type: contains-json}\n  - {type: llm-rubric, value: Is kind}\n  - {type: equals, value: "Answer: 42"}\n',
    ],
    [
      'a.csv',
      'question,__expected1,__expected2,__expected3,__expected4\nHi,"contains-any: a, b",contains-json,llm-rubric: Is kind,Answer: 42\n',
    ],
  ])("promptfoo's %s", async (name, content) => {
    const [{ input, checks }] = await read(name, content);
    expect([input, ...checks.map(({ type }) => type)]).toEqual([
      'Hi',
      'contains-any',
      'contains-json',
      'llm-rubric',
      'equals',
    ]);
    expect(checks[3].value).toBe('Answer: 42');
    const passes = (answer) => typeOf(checks[0]).test(checks[0], { answer });
    expect([await passes('b'), await passes('c')]).toEqual([{ passed: true }, { passed: false }]);
  });

  test.each(['input,expected', 'Prompt,Expected Output', 'question,expected', 'query,expected_output'])(
    'columns %s',
    async (header) => {
      expect(await read('a.csv', `${header}\nSay hello.,Greets.\n`)).toEqual([task()]);
    },
  );
});

test.each([
  ['a.jsonl', `${jsonl(ROWS)}\n{"task_input": "x",\n`, 'line 4: not valid JSON'],
  ['a.jsonl', '{"task_input": "x"}', 'line 1: the row needs "expected_behavior"'],
  ['a.jsonl', '{"text": "x"}', 'line 1: "task_input" is missing'],
  [
    'a.json',
    '[\n{"task_input": "x", "checks": ["contains: a"]},\n{"task_input": "y", "checks": ["contians: a"]}\n]',
    'line 3: the check type "contians" is not supported',
  ],
  [
    'a.yaml',
    '- task_input: x\n  checks: ["contains: a"]\n- task_input: y\n  checks: ["regex: (a"]\n',
    'line 3: in the regex check',
  ],
  ['a.csv', `${CSV}More,,maybe,contains: a,\n`, 'line 5: "must_pass" must be true or false'],
  ['a.csv', `${CSV}One, two,a,b,c,d\n`, 'line 5: the row has more cells'],
  ['a.csv', `${CSV}"Open,a\n`, 'line 5: a quoted cell is not closed'],
  ['a.csv', `${CSV}Short,,,max-words: few\n`, 'line 5: the max-words check needs a whole number'],
  ['a.csv', 'text,answer\na,b\n', 'no header has a "task_input" column'],
  ['a.csv', 'Task Input,Expected\na,contains: b\n', 'line 2: "expected" is for the judge, but holds the check'],
  ['a.csv', 'input,prompt,expected\na,b,c\n', 'both "input" and "prompt"'],
  ['a.csv', 'input,__expected\na,similar(0.8):Hello\n', 'line 2: the check type "similar(0.8)" is not supported'],
  ['a.csv', 'input,__expected,__threshold\na,contains: b,0.5\n', '"__threshold" is not supported'],
  ['a.yaml', '- vars: {a: x, b: y}\n  assert: [{type: is-json}]\n', '"vars" must hold one variable'],
  ['a.yaml', '- vars: {a: x}\n  assert: [{type: javascript, value: "1"}]\n', '"javascript" is not supported'],
  ['a.yaml', '- vars: {a: x}\n  assert: [{type: contains, value: b, transform: c}]\n', 'transform'],
  [
    'a.yaml',
    'prompts: ["Translate {{a}}"]\ntests:\n- vars: {a: x}\n  assert: [{type: is-json}]\n',
    '"prompts" is not supported',
  ],
  ['a.json', '{"evals": [{"prompt": "x", "expected_output": "y", "files": ["../settings.json"]}]}', 'is not in'],
  ['a.json', '```json\n[]\n```', 'line 1: the rows stand in a Markdown code fence'],
  ['a.jsonl', '\n', 'holds no tasks'],
  ['a.xlsx', 'PK', 'Export the sheet as CSV'],
])('a bad %s is named by line and cause: %#', async (name, content, message) => {
  const box = await sandbox();
  expect(() => readGolden(box.write(name, content), rules)).toThrow(message);
});

test('any text survives a table, and the saved set', async () => {
  const box = await sandbox();
  const cell = textOf('"', ',', ';', '\t', '\n', ' ', '#', 'é', '|').map((text) => `a${text}z`);
  await forAll(cell, cell, fc.constantFrom(',', ';', '\t'), async (task_input, expected_behavior, delimiter) => {
    const { tasks } = readGolden(
      box.write('a.csv', Papa.unparse([{ task_input, expected_behavior }], { delimiter })),
      rules,
    );
    expect(tasks).toEqual([task({ task_input, expected_behavior })]);
    expect(readGolden(box.write('saved.jsonl', writeRows(tasks)), rules).tasks).toEqual(tasks);
  });
});

test('duplicates become one task with all their checks', async () => {
  const box = await sandbox();
  const rows = [
    { task_input: 'do it ', checks: ['contains: a'] },
    { task_input: 'do it', checks: ['contains: b'], must_pass: true },
    { task_input: 'Explain MAX_SIZE', checks: ['contains: a'] },
    { task_input: 'Explain max_size', checks: ['contains: b'] },
  ];
  expect(readGolden(box.write('a.jsonl', jsonl(rows)), rules).tasks).toMatchObject([
    { checks: [{ value: 'a' }, { value: 'b' }], mustPass: true },
    { input: 'Explain MAX_SIZE' },
    { input: 'Explain max_size' },
  ]);
});

test('accents that were saved as separate characters change no split', () => {
  const holdoutIn = (form) =>
    splitTasks(Array.from({ length: 20 }, (_, at) => task({ task_input: `Café ${at}`.normalize(form) }))).holdout.map(
      ({ input }) => input.normalize(),
    );
  expect(holdoutIn('NFD')).toEqual(holdoutIn('NFC'));
});

test('the split is 50/25/25, whatever the order of the rows, and a row may choose its own', async () => {
  const tasks = Array.from({ length: 40 }, (_, at) => task({ task_input: `Task ${at}` }));
  const sets = splitTasks(tasks);
  expect([sizesOf(sets), sizesOf(splitTasks(tasks.slice(0, 10)))]).toEqual([
    { train: 20, val: 10, holdout: 10 },
    { train: 5, val: 2, holdout: 3 },
  ]);
  await forAll(fc.shuffledSubarray(tasks, { minLength: 40 }), async (shuffled) =>
    expect(splitTasks(shuffled)).toEqual(sets),
  );
  expect(sizesOf(splitTasks([...tasks, task({ split: 'holdout' })]))).toEqual({ train: 20, val: 10, holdout: 11 });
});
