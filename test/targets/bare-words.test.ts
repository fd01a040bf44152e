import { expect, test } from 'vitest';
import { loadTarget } from '../../src/targets/load.ts';
import { sandbox } from '../support/testing.ts';

test('a bare @word that names no file may get backticks, while imports survive and none is added', async () => {
  const box = await sandbox();
  const text = 'Use @acme/web here. See @package.json and @missing.md too.\n';
  const root = box.repo('app', { 'GEMINI.md': text, 'package.json': '{}' });
  const { structureProblems } = loadTarget(`${root}/GEMINI.md`);
  const quoting = (word) => structureProblems(text.replace(word, `\`${word}\``));

  expect([structureProblems(text), quoting('@acme/web')]).toEqual([[], []]);
  expect(quoting('@package.json')).toEqual(['the import @package.json is gone or changed']);
  expect(quoting('@missing.md')).toEqual(['the import @missing.md is gone or changed']);
  expect(structureProblems(`${text}@acme/web @acme/api`)).toEqual([
    'the import @acme/web was added',
    'the import @acme/api was added',
  ]);
});
