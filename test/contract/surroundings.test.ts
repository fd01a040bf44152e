import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isOld } from '../support/sandbox.ts';
import { callsInTurn } from '../support/scripts.ts';
import { agentFor, sandbox } from '../support/testing.ts';

const real = true;
const SKILL = '---\nname: jira\ndescription: Use when: a ticket is named\n---\nSee notes.md.\n';

test("a skill's ignored files, links out, runs, backups and task files are out of reach", async () => {
  const box = await sandbox({ real });
  const skill = 'app/.gemini/skills/jira';
  const hidden = [
    'credentials.json',
    'out/key.txt',
    'output/jira/1/dataset.jsonl',
    'SKILL.md.20270101_000000.bak',
    'old-tasks.csv',
    'promptfoo.csv',
  ];
  box.write('outside/key.txt', 'SECRET');
  box.write(`${skill}/output/jira/.target`, '{}');
  symlinkSync(box.path('outside'), box.path(`${skill}/out`));
  for (const name of hidden)
    box.write(`${skill}/${name}`, name.endsWith('.csv') ? 'task_input,expected_behavior\na,SECRET' : 'SECRET');
  box.write(`${skill}/promptfoo.csv`, 'question,__expected\na,SECRET');
  box.write(`${skill}/notes.md`, 'THE NOTES');
  box.repo('app', { '.gitignore': 'credentials.json', '.gemini/skills/jira/SKILL.md': SKILL });
  const reads = [...hidden, 'notes.md'].map((name) => ['read_file', { file_path: `.gemini/skills/jira/${name}` }]);
  box.api.script = callsInTurn(['activate_skill', { name: 'jira' }], ...reads);

  await agentFor(box.path(`${skill}/SKILL.md`)).trial(SKILL);
  const { system, results } = box.api.requests.at(-1);
  expect(system).toContain('Use when: a ticket is named');
  expect(results[0]).not.toMatch(/credentials|output|\.bak|old-tasks/);
  expect([results.join().includes('SECRET'), results.at(-1)]).toEqual([false, expect.stringContaining('THE NOTES')]);
});

test('a trial has the extensions, private memory, system prompt and model of a real session, and no telemetry', async () => {
  const box = await sandbox({ real, script: () => 'Hello.' });
  for (const [name, folder] of [
    ['on', '.gemini/extensions/on'],
    ['off', '.gemini/extensions/off'],
    ['linked', 'dev/linked'],
  ]) {
    box.write(`${folder}/gemini-extension.json`, JSON.stringify({ name, version: '1.0.0' }));
    box.write(`${folder}/GEMINI.md`, `EXTENSION-${name}`);
  }
  box.write(
    '.gemini/extensions/linked/.gemini-extension-install.json',
    JSON.stringify({ type: 'link', source: box.path('dev/linked') }),
  );
  box.write('.gemini/extensions/extension-enablement.json', JSON.stringify({ off: { overrides: [`!${box.home}/*`] } }));
  const root = box.repo('My App', { 'GEMINI.md': 'Old.' });
  box.write('.gemini/tmp/my-app-2/.project_root', root);
  box.write('.gemini/tmp/my-app-2/memory/MEMORY.md', 'PRIVATE-MEMORY');
  box.write('.gemini/system.md', 'OWN-SYSTEM');
  const telemetry = `GEMINI_TELEMETRY_ENABLED=true\nGEMINI_TELEMETRY_TARGET=local\nGEMINI_TELEMETRY_OUTFILE=${box.path('telemetry.log')}`;
  box.write(
    '.gemini/.env',
    `# Mine\r\nexport GEMINI_MODEL="gemini-2.5-pro"\nGEMINI_SYSTEM_MD=~/.gemini/system.md\n${telemetry}\n`,
  );

  const agent = agentFor(`${root}/GEMINI.md`);
  for (const _ of ['fresh', 'reused']) {
    await agent.trial('New.');
    const { context, model } = box.api.requests.at(-1);
    const loaded = context.match(/EXTENSION-\w+|PRIVATE-MEMORY|OWN-SYSTEM/g).sort();
    expect([model, ...loaded]).toEqual([
      'gemini-2.5-pro',
      'EXTENSION-linked',
      'EXTENSION-on',
      'OWN-SYSTEM',
      ...(isOld ? [] : ['PRIVATE-MEMORY']),
    ]);
  }
  expect(box.exists('telemetry.log')).toBe(false);
});
