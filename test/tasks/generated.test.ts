import { expect, test } from 'vitest';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { sandbox } from '../support/testing.ts';
import { WORLDS } from '../support/worlds.ts';

const savedRows = (box) =>
  box
    .read(`output/global/${box.list('output/global').at(-1)}/dataset.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a generated row keeps only what a model may set, and only if it tests a listed rule', async () => {
  const rows = [
    { task_input: 'Add a package.', rule: 'use PNPM', checks: ['command: make'], must_pass: true, source: 'golden' },
    { task_input: 'Sneak.', rule: 1, files: { '.gemini/settings.json': '{}' } },
    { task_input: 'Other.', rule: 'Some other rule.' },
  ];
  const box = await sandbox({ script: () => JSON.stringify(rows) });
  await box.cli(['evolve', box.write(GLOBAL, 'Use pnpm.'), '--dry-run', '--allow-edits']);
  expect(savedRows(box)).toEqual([
    { task_input: 'Add a package.', rule: ['Use pnpm.'], source: 'synthetic', split: 'train', format_version: 2 },
  ]);
});

test('every rule gets its share of each set, and the saved set comes back with the same split', async () => {
  const box = await sandbox();
  const target = box.write(GLOBAL, WORLDS.sparse.baseline);
  expect((await box.cli(['evolve', target, '--dry-run'])).stdout).toContain('train=24 val=12 holdout=12');
  expect(new Set(savedRows(box).map(({ rule, split }) => `${rule} ${split}`)).size).toBe(36);
  expect(box.api.requests).toHaveLength(2);

  await box.cli(['evolve', target, '--dry-run', '--dataset-size', 10]);
  const again = await box.cli([
    'evolve',
    target,
    '--dry-run',
    '--eval-dataset',
    box.write('mine.jsonl', jsonl(savedRows(box))),
  ]);
  expect([again.stdout, box.api.requests.length]).toEqual([expect.stringContaining('train=5 val=2 holdout=3'), 4]);
});
