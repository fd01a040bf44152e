import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FILES_ALWAYS_SCANNED } from '../../src/agents/workspace/edits.ts';
import { writesIn } from '../../src/gemini/writes.ts';
import { callsInTurn } from '../support/scripts.ts';
import { agentFor, sandbox } from '../support/testing.ts';

const real = true;

test("the real CLI's trace names its edits, and one that it made elsewhere is found too", async () => {
  const box = await sandbox({ real });
  for (let at = 0; at < FILES_ALWAYS_SCANNED; at++) box.write(`app/z-filler/${at}`, '');
  const root = box.repo('app', { 'GEMINI.md': 'Old.', 'src/a.txt': 'one\n' });
  const agent = agentFor(`${root}/GEMINI.md`, { allowEdits: true });
  const replace = (file_path) => [
    'replace',
    { file_path, old_string: 'one', new_string: 'two', instruction: 'Count.' },
  ];

  box.api.script = callsInTurn(replace('src/a.txt'), ['write_file', { file_path: 'new/b.txt', content: 'three\n' }]);
  const { transcript } = await agent.trial('New.', {}, { trace: true });
  expect(writesIn(transcript).map(({ path }) => path)).toEqual(['src/a.txt', 'new/b.txt']);
  expect(transcript.diff).toMatch(/\+three\n.*-one\n\+two/s);

  // The CLI looks for a file of that name in the folders below.
  box.api.script = callsInTurn(replace('a.txt'));
  expect((await agent.trial('New.')).transcript.diff).toMatch(/^--- a\/src\/a\.txt.*-one\n\+two\n$/s);

  box.api.script = callsInTurn(['read_file', { file_path: 'src/a.txt' }], ['glob', { pattern: '**/*.txt' }]);
  await agent.trial('New.');
  expect(box.api.requests.at(-1).results).toEqual(['one\n', expect.not.stringContaining('b.txt')]);
});

test('an extension that is linked to the project loads the candidate', async () => {
  const box = await sandbox({ real, script: () => 'Fine.' });
  const manifest = JSON.stringify({ name: 'mine', version: '1.0.0', contextFileName: 'rules.md' });
  box.write('.gemini/extensions/mine/gemini-extension.json', manifest);
  box.repo('app', { 'docs/rules.md': 'ON-DISK' });
  symlinkSync(box.path('app/docs/rules.md'), box.path('.gemini/extensions/mine/rules.md'));
  const files = { 'workspace/app/docs/rules.md': 'CANDIDATE' };
  await agentFor(box.path('app/docs/rules.md')).trial('', {}, { files });
  expect(box.api.requests.at(-1).context.match(/CANDIDATE|ON-DISK/g)).toEqual(['CANDIDATE']);
});
