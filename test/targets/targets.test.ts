import { symlinkSync } from 'node:fs';
import { parse } from '@decimalturn/toml-patch';
import { describe, expect, test } from 'vitest';
import { importsIn } from '../../src/gemini/imports.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { forAll, textOf } from '../support/property.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { sandbox, task } from '../support/testing.ts';

describe('instructions', () => {
  test('imports are read as the CLI reads them', () => {
    expect(importsIn('@a.md\nsee @./b.md and @Override, not a@b.com, `@c.md`, @1 or\n```\n@d.md\n```')).toEqual([
      'a.md',
      './b.md',
      'Override,',
    ]);
  });

  test('every import must survive, and none may be added', async () => {
    const box = await sandbox();
    const { structureProblems } = loadTarget(box.write(GLOBAL, 'Rule.\n@a.md\n'));
    expect(structureProblems('@a.md\nBetter rule, with `@param`.')).toEqual([]);
    expect(structureProblems('Rule. `@a.md` @b.md')).toEqual([
      'the import @a.md is gone or changed',
      'the import @b.md was added',
    ]);
  });

  test('a file of only imports points to the imported files', async () => {
    const box = await sandbox();
    const part = box.write('.gemini/style.md', 'Rule.');
    expect(() => loadTarget(box.write(GLOBAL, '# Mine\n\n@style.md\n'))).toThrow(part);
    expect(loadTarget(part)).toMatchObject({ name: 'global-style', warnings: [] });
  });

  test("a project's .gemini/GEMINI.md comes with the way to make it load", async () => {
    const box = await sandbox();
    const root = box.repo('app', { '.gemini/GEMINI.md': 'Rule.' });
    expect(loadTarget(`${root}/.gemini/GEMINI.md`).warnings).toEqual([
      expect.stringContaining(`"@./.gemini/GEMINI.md" to ${root}/GEMINI.md`),
    ]);
    box.write('app/GEMINI.md', '@./.gemini/GEMINI.md\n');
    expect(loadTarget(`${root}/.gemini/GEMINI.md`).warnings).toEqual([]);
  });
});

describe('commands', () => {
  const FILES = ['"""\nDo {{args}}.\n"""', "'''\nDo {{args}}.\n'''", '"Do {{args}}."', "'Do {{args}}.'"];
  test.each(FILES)(
    'any prompt that passes the gate is saved exactly, with the rest of the file as it was: %s',
    async (quoted) => {
      const box = await sandbox();
      const [head, tail] = ["# Mine\ndescription = 'Does it'   # why\nprompt = ", '\n\n[extra]\nn = 1_000\n'];
      const target = loadTarget(box.write('.gemini/commands/do.toml', head + quoted + tail));
      let passed = 0;
      await forAll(textOf('"', "'", "'''", '"""', '\\', '\n', 'é', '\t', '#', ' a'), async (noise) => {
        const prompt = `{{args}}${noise}`;
        if (target.structureProblems(prompt).length) return;
        passed++;
        const saved = target.render(prompt);
        expect([parse(saved).prompt, saved.startsWith(head), saved.endsWith(tail)]).toEqual([prompt, true, true]);
      });
      expect(passed).toBeGreaterThan(150);
    },
  );

  test('placeholders must survive, and none may be added', async () => {
    const box = await sandbox();
    const { structureProblems } = loadTarget(
      box.write('.gemini/commands/do.toml', "prompt = '{{args}} !{awk {x}} @{a.md}'"),
    );
    expect(structureProblems('@{a.md} then !{awk {x}} on {{args}}')).toEqual([]);
    for (const bad of [
      '!{awk {x}} @{a.md}',
      '{{args}} !{awk {y}} @{a.md}',
      '{{args}} !{awk {x}} @{a.md} !{rm x}',
      '{{args}} !{awk {x}} @{a.md} !{',
    ]) {
      expect(structureProblems(bad)).not.toEqual([]);
    }
  });

  test('in the prompt itself, a command is filled in as the CLI would', async () => {
    const box = await sandbox();
    const target = loadTarget(box.write('.gemini/commands/do.toml', "prompt = 'Do {{args}} to !{ls}'"));
    expect(target.inline(target.text, task({ task_input: '/do $& this', shell: { ls: 'a.txt' } }))).toBe(
      'Do $& this to a.txt',
    );
    expect(target.taskProblem(task(), target.text)).toContain('"shell": {"ls"');
  });

  test.each([
    ['do.toml', 'prompt = "open', /not a valid command/],
    ['do.toml', 'description = "x"', /prompt = /],
    ['init.toml', 'prompt = "x"', /built into Gemini CLI/],
  ])('%s with %s is refused', async (name, content, message) => {
    const box = await sandbox();
    expect(() => loadTarget(box.write(`.gemini/commands/${name}`, content))).toThrow(message);
  });
});

test("a skill's description and body may change, but not its other keys or its references", async () => {
  const box = await sandbox();
  box.write('.agents/skills/pr/references/forms.md', 'Forms.');
  const text =
    '---\nname: pr\ndescription: >\n  Opens one.\nmetadata:\n  version: "1.0"\n---\nSee references/forms.md.\n';
  const { structureProblems } = loadTarget(box.write('.agents/skills/pr/SKILL.md', text));
  expect(structureProblems(text.replace('Opens one.', 'Use for: pull requests.').replace('See', 'Read'))).toEqual([]);
  for (const [from, to] of [
    ['name: pr', 'name: pull'],
    ['"1.0"', '"1.1"'],
    ['>\n  Opens one.', 'Use: when: asked'],
    ['>\n  Opens one.', 'Closes issue #12 too'],
    ['Opens one.', 'x'.repeat(1025)],
    ['Opens one.', 'Opens <one>.'],
    ['references/forms.md', 'the forms'],
  ]) {
    expect(structureProblems(text.replace(from, to))).toHaveLength(1);
  }
  expect(loadTarget(box.path('.agents/skills/pr/references/forms.md'))).toMatchObject({
    type: 'skills',
    name: 'pr-forms',
  });
});

test('a description that only the fallback of the CLI reads is taken, and may stay as it is', async () => {
  const box = await sandbox();
  const text = '---\nname: pr\ndescription: Use when: asked\n---\nBody.\n';
  const { structureProblems, skillName } = loadTarget(box.write('.gemini/skills/pr/SKILL.md', text));
  const problems = [
    ['Body', 'More'],
    ['Use when: asked', '"Use when: needed"'],
    ['asked', 'needed'],
  ];
  expect([skillName, ...problems.map(([from, to]) => structureProblems(text.replace(from, to)).length)]).toEqual([
    'pr',
    0,
    0,
    1,
  ]);
});

describe('discover', () => {
  test('lists every kind once, with what stops a file from loading, and skips what is no target', async () => {
    const box = await sandbox();
    const skill = '---\nname: pr\ndescription: Opens one.\n---\nBody.';
    const targets = {
      [GLOBAL]: 'Rule.',
      '.gemini/commands/git/fix.toml': 'prompt = "x"',
      '.gemini/skills/pr/SKILL.md': skill,
      '.agents/skills/pr/SKILL.md': skill,
      'code/app/GEMINI.md': 'x'.repeat(16_000),
      'code/app/.gemini/GEMINI.md': 'Rule.',
      'code/app/.gemini/commands/bad.toml': 'prompt = ',
      'code/app/web/AGENTS.md': 'Rule.',
    };
    for (const [name, content] of Object.entries(targets)) box.write(name, content);
    box.write('code/app/.gemini/settings.json', '{"context": {"fileName": ["AGENTS.md"]}}');
    for (const name of [
      'node_modules/x/GEMINI.md',
      '.git/GEMINI.md',
      'GEMINI.md.20270101_000000.bak',
      'output/a/b/GEMINI.md',
      'output/a/.target',
    ])
      box.write(`code/app/${name}`, 'No.');
    box.write('code/app/output/a/.gitignore', '# gemini-evolve results\n*\n');
    symlinkSync(box.path('code'), box.path('code/app/loop'));
    symlinkSync('AGENTS.md', box.path('code/app/web/GEMINI.md'));

    const found = JSON.parse((await box.cli(['discover', '--json'])).stdout);
    expect(found.map(({ path }) => path).sort()).toEqual(Object.keys(targets).map(box.path).sort());
    const problemsOf = (name) => found.find(({ path }) => path === box.path(name)).problems.join();
    expect(problemsOf('.gemini/skills/pr/SKILL.md')).toContain('hides this skill');
    expect(problemsOf('code/app/.gemini/GEMINI.md')).toContain('does not load');
    expect(problemsOf('code/app/.gemini/commands/bad.toml')).toContain('not a valid command');

    const { stdout } = await box.cli(['discover', '--type', 'instructions']);
    expect(stdout).toMatch(/16,000 \/ 15,360 .*\n.*--goal shrink/);
    expect(stdout).not.toContain('.toml');
  });
});
