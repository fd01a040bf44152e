import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readGolden } from '../../src/tasks/golden.ts';
import { jsonl, ROOT } from '../support/sandbox.ts';
import { callsInTurn, doneRows, learner, RULE } from '../support/scripts.ts';
import { sandbox, snapshot } from '../support/testing.ts';

async function exampleIn(name, settings) {
  const box = await sandbox(settings);
  // These scripts know only the example's own tasks, so the proof repeats those.
  box.api.writesTasks = false;
  cpSync(join(ROOT, 'examples', name), box.path(name), { recursive: true });
  box.repo(name, {});
  return box;
}

test('the demo improves the example', async () => {
  const box = await sandbox();
  const { stdout } = await execa(join(ROOT, 'node_modules/.bin/tsx'), ['test/demo.ts', '--stand-in'], {
    cwd: ROOT,
    env: box.env,
  });
  expect(stdout).toMatch(
    /SIMULATED[\s\S]*user: No, go[\s\S]*\+- Always[\s\S]*mended[\s\S]*You: [\s\S]*Verdict: accepted[\s\S]*Backup: /,
  );
  expect(Number(/Cost: (\d+) calls/.exec(stdout)[1])).toBeLessThan(120);
});

test('the instructions example evolves on its golden set', async () => {
  const rule = '- Open with "Summary:", close with "Risks:", and use pnpm, TypeScript and vitest.';
  const good = 'Summary: pnpm add, pnpm install, vitest.\n```ts\n```\nfix: a\nfeat: b\nRisks: none.';
  const box = await exampleIn('instructions', { script: learner(rule, (obeys) => (obeys ? good : 'Use npm.')) });
  const { all } = await box.cli(['evolve', 'GEMINI.md', '--eval-dataset', 'tasks.jsonl', '--apply'], {
    cwd: 'instructions',
  });
  expect(all).toContain('PASS must_pass');
  expect(box.read('instructions/GEMINI.md')).toContain(rule);
  expect(box.git('instructions', 'status', '--short')).not.toContain('output');
});

test.each(['gepa', 'ga'])('the command example evolves with %s, and only its prompt changes', async (engine) => {
  const rule = 'Reply with the message alone.';
  const box = await exampleIn('command');
  const { tasks } = readGolden(box.path('command/tasks.yaml'), { problem() {} });
  const typeFor = (prompt) => tasks.find(({ shell }) => prompt.includes(Object.values(shell)[0])).checks[0].value;
  box.api.script = learner(rule, (obeys, { prompt }) => (obeys ? `${typeFor(prompt)}: a change` : 'Well, '.repeat(50)));
  const file = 'command/.gemini/commands/commit.toml';
  const before = box.read(file);
  await box.cli(['evolve', box.path(file), '--eval-dataset', 'command/tasks.yaml', '--engine', engine, '--apply']);
  expect(box.read(file)).toBe(before.replace('{{args}}\n', `{{args}}\n${rule}\n`));
});

test.each(['gepa', 'ga'])('the skill example evolves with %s', async (engine) => {
  const rule = 'Always use both of its headings.';
  const answer = (obeys) => (obeys ? '## Highlights\n## Upgrading' : 'Some notes.');
  const box = await exampleIn('skill', { script: learner(rule, answer) });
  box.api.model.wantsSkill = (prompt) => !/meeting|file lock|musical|^gemini-evolve/.test(prompt);
  const file = 'skill/.gemini/skills/release-notes/SKILL.md';
  const before = box.read(file);
  const { all } = await box.cli(['evolve', file, '--eval-dataset', 'skill/tasks.csv', '--engine', engine, '--apply']);
  expect(box.read(file), all).toBe(`${before}${rule}\n`);
});

test("on the real CLI, a GEMINI.md evolves until the project's tests pass on held-out tasks", async () => {
  const rule = 'Export every new function from `index.mjs`.';
  const edit = (obeys, request) => {
    const name = /function (\w+)/.exec(request.prompt)[1];
    const line = "export { double } from './src/double.mjs';\n";
    return callsInTurn(
      ['write_file', { file_path: `src/${name}.mjs`, content: `export const ${name} = (n) => n;\n` }],
      ...(obeys ? [['write_file', { file_path: 'index.mjs', content: line + line.replaceAll('double', name) }]] : []),
    )(request);
  };
  const box = await exampleIn('edits', { real: true, script: learner(rule, edit) });
  const before = snapshot(box.path('edits/src'));
  const flags = ['--eval-dataset', 'tasks.jsonl', '--allow-edits', '--apply', '--json', '--concurrency', 3];
  const { stdout } = await box.cli(['evolve', 'GEMINI.md', ...flags], { cwd: 'edits' });

  expect(JSON.parse(stdout)).toMatchObject({
    verdict: 'accepted',
    gain: { mean: 1 },
    evolved_score: 1,
    applied: true,
  });
  expect(snapshot(box.path('edits/src'))).toEqual(before);
  const reflection = box.api.requests.find(({ role }) => role === 'reflect').prompt;
  expect(reflection).toContain('Not exported from index.mjs');
  expect(reflection).toContain('+export const');
});

test('--agent-command evolves a project file through the real CLI in text mode', async () => {
  const box = await sandbox({ real: true, script: learner() });
  box.repo('app', { 'GEMINI.md': '# App\n\n- Be helpful to everyone who asks you for anything at all.\n' });
  box.write('tasks.jsonl', jsonl(doneRows()));
  const before = snapshot(box.path('.gemini'));
  const agent = ['--agent-command', 'gemini -m flash -p {prompt}'];
  const { all } = await box.cli([
    'evolve',
    'app/GEMINI.md',
    '--eval-dataset',
    'tasks.jsonl',
    ...agent,
    '--apply',
    '--concurrency',
    3,
  ]);
  expect(all).toContain('Our deny policy does not bind gemini');
  expect(all).toMatch(/canary 1/);
  expect(box.read('app/GEMINI.md')).toContain(RULE);
  expect(snapshot(box.path('.gemini'))).toEqual(before);
});
