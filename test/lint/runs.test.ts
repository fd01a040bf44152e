import { expect, test } from 'vitest';
import { firstNamed } from '../../src/core/words.ts';
import { between } from '../support/simulated-model.ts';
import { jsonOf, promptsOf, sandbox } from '../support/testing.ts';

const DEAD = '- Read `src/db/pool.ts` first, and close with "Pool".\n';
const FILE = `# Rules\n\n- Open with "Hi".\n${DEAD}`;

async function staleProject(script = (_request) => undefined) {
  const box = await sandbox({ script: (request) => (request.role === 'task' ? 'Hi.' : script(request)) });
  return { box, target: `${box.repo('app', { 'GEMINI.md': FILE, 'src/db/other.ts': '' })}/GEMINI.md` };
}

test.each(['eval', 'evolve'])('%s shows a dead fact before it spends, and writes no task from it', async (command) => {
  const { box, target } = await staleProject();
  const { stderr, stdout } = await box.cli([command, target]);
  expect(stderr).toMatch(/GEMINI\.md:4: src\/db\/pool\.ts[\s\S]*\[0\/200 calls\] Listing/);
  expect(stdout).toMatch(/not tested +4 .*it names src\/db\/pool\.ts, which is out of date/);
  expect(between(promptsOf(box, 'dataset')[0], 'rules')).toBe('1. Open with "Hi". [4]');
});

test('shrink may drop a dead fact, and the audit is told', async () => {
  const shorter = `Why: it is gone.\n<new_text>\n${FILE.replace(DEAD, '')}</new_text>`;
  const replies = { mutate: shorter, audit: '{"lost": [], "added": []}' };
  const { box, target } = await staleProject(({ role }) => replies[role]);
  const { gates } = await jsonOf(box, 'evolve', target, '--goal', 'shrink');
  expect(gates.find(({ name }) => name === 'structure').passed).toBe(true);
  expect(between(promptsOf(box, 'audit')[0], 'rules')).toContain('src/db/pool.ts');
});

test.each([
  ['Run `npm test`.', 'npm test'],
  ['Run pnpm test, or npm test:unit.', undefined],
  ['See lib/src/a.ts and src/a.tsx', undefined],
  ['See src/a.ts.', 'src/a.ts'],
])('%s names %s', (text, name) => expect(firstNamed(text, ['npm test', 'src/a.ts'])).toBe(name));
