import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lintFile } from '../../src/lint/lint.ts';
import { project, skillFile } from './projects.ts';

const brief = (findings) => findings.map(({ line, kind }) => `${line} ${kind}`);
const FILES = { 'docs/style.md': 'Be brief.\n' };

describe('imports', () => {
  test('each way to fail has its line and its cure', async () => {
    const box = await project({ ...FILES, 'docs/old.md': 'Old rules.\n' });
    box.write('outside.md', 'Rule.');
    box.git('app', 'mv', 'docs/old.md', 'docs/new.md');
    const text = [
      '@./docs/style.md and `@acme/api` and me@example.com',
      'Import from @acme/web.',
      '@./docs/old.md',
      '@docs/none.md',
      'See @docs/style.md, too',
      '@../outside.md',
      '@./docs',
    ];
    expect(
      (await box.lint(text.join('\n'))).map(({ line, kind, cure, deadFact }) => [line, kind, cure, deadFact]),
    ).toEqual([
      [2, 'bare-at', 'Put it in backticks: `@acme/web`.', undefined],
      [3, 'broken-import', 'Write @./docs/new.md.', '@./docs/old.md'],
      [4, 'broken-import', expect.stringContaining('Correct the path'), '@docs/none.md'],
      [5, 'broken-import', 'Put a space after @docs/style.md.', undefined],
      [6, 'broken-import', expect.stringContaining('Move the file'), undefined],
      [7, 'broken-import', expect.stringContaining('each file'), undefined],
    ]);
  });

  test('a circle is reported once, where it leads back, and a file that is imported twice is none', async () => {
    const box = await project({
      'GEMINI.md': '@a.md @b.md',
      'a.md': 'A\n@b.md',
      'b.md': 'B\n@c.md',
      'c.md': '\n\n@a.md',
    });
    const found = await Promise.all(['GEMINI', 'a', 'b', 'c'].map((name) => lintFile(box.path(`app/${name}.md`))));
    expect(found.map(brief)).toEqual([[], [], [], ['3 circular-import']]);
  });

  test('of a part of the global file may reach all of .gemini', async () => {
    const box = await project(FILES);
    box.write('.gemini/GEMINI.md', '@parts/a.md');
    box.write('.gemini/b.md', 'B');
    expect(await lintFile(box.write('.gemini/parts/a.md', 'A @../b.md'))).toEqual([]);
  });

  test('are no concern of a skill or a command', async () => {
    const box = await project(FILES);
    expect(await box.lint(skillFile('web', 'Use @acme/web.'), '.gemini/skills/web/SKILL.md')).toEqual([]);
    expect(await box.lint('prompt = "Use @acme/web."', '.gemini/commands/web.toml')).toEqual([]);
  });
});

describe('a file that does not load', () => {
  test.each([
    ['.gemini/GEMINI.md', 'Rule.', '1 not-loaded', 'add the line "@./.gemini/GEMINI.md"'],
    ['GEMINI.md', ' \n', '1 empty', 'remove it'],
    ['GEMINI.md', Buffer.from([0, 1, 2]), '1 not-loaded', 'UTF-8'],
    ['GEMINI.md', Buffer.from('\ufeffRule.', 'utf16le'), '1 not-loaded', 'byte-order mark'],
    ['.gemini/commands/go.toml', 'a = 1\n\nprompt = go', '3 not-loaded', 'this line'],
    ['.gemini/commands/go.toml', 'description = "Go."', '1 not-loaded', 'Correct it'],
    ['.gemini/commands/help.toml', 'prompt = "x"', '1 shadowed', 'Rename'],
    ['.gemini/commands/twin.toml', 'prompt = "x"', '1 shadowed', 'Rename'],
    ['.gemini/skills/a/SKILL.md', 'No front matter.', '1 not-loaded', 'Correct it'],
    ['.gemini/skills/twin/SKILL.md', skillFile('twin'), '1 shadowed', 'Rename'],
    ['.gemini/skills/off/SKILL.md', skillFile('off'), '1 not-loaded', 'gemini skills enable off'],
  ])('%s: %s', async (name, content, finding, cure) => {
    const box = await project({ '.agents/skills/twin/SKILL.md': skillFile('twin') });
    box.write('.gemini/commands/twin.toml', 'prompt = "y"');
    box.settings({ skills: { disabled: ['off'] } });
    const findings = await box.lint(content, name);
    expect(brief(findings)).toEqual([finding]);
    expect(findings[0].cure).toContain(cure);
    expect(findings[0].message).not.toContain('measured');
  });

  test("is no finding if it is another agent's, but what is stale in it is", async () => {
    const box = await project({ ...FILES, 'CLAUDE.md': '@docs/style.md' });
    expect(await lintFile(box.path('app/docs/style.md'))).toEqual([]);
    expect(await box.lint('No front matter.', '.claude/skills/a/SKILL.md')).toEqual([]);
    const text = 'Use @acme/web.\n@docs/none.md\nSee `docs/gone.md`.';
    expect(brief(await box.lint(text, 'AGENTS.md'))).toEqual(['2 broken-import', '3 dead-path']);
    box.write('app/GEMINI.md', '@AGENTS.md');
    expect(brief(await box.lint(text, 'AGENTS.md'))).toEqual(['1 bare-at', '2 broken-import', '3 dead-path']);
  });

  test('a skill that Gemini CLI reaches through a link is held to its rules', async () => {
    const box = await project({ '.claude/skills/a/SKILL.md': skillFile('b'), '.gemini/settings.json': '{}' });
    symlinkSync('../.claude/skills', box.path('app/.gemini/skills'));
    expect(brief(await lintFile(box.path('app/.claude/skills/a/SKILL.md')))).toEqual(['2 other-name']);
  });

  test('an instruction file that is yet to be written has no findings', async () => {
    expect(await lintFile((await project(FILES)).path('app/GEMINI.md'))).toEqual([]);
  });
});

describe('a credential', () => {
  const key = `ghp_${'k7Qw9Zr2'.repeat(4)}`;

  test.each([
    ['GEMINI.md', `Rule.\nUse ${key} as @${key} in \`docs/${key}.md\`.\n`, ['2 credential']],
    [
      'GEMINI.md',
      'Rule.\npassword: k7Qw9Zr2!\npostgres://app:k7Qw9Zr2@db.internal/app',
      ['2 credential', '3 credential'],
    ],
    ['.gemini/commands/go.toml', `prompt = "x"\ntoken = ${key}`, ['2 not-loaded', '2 credential']],
  ])('in %s is found and never quoted', async (name, content, expected) => {
    const findings = await (await project(FILES)).lint(content, name);
    expect(brief(findings)).toEqual(expected);
    expect(JSON.stringify(findings)).not.toContain('k7Qw');
  });

  test('is not a placeholder, a default login, code or a sentence', async () => {
    const box = await project(FILES);
    for (const text of [
      'export API_KEY=your-api-key-12345',
      'AKIAIOSFODNN7EXAMPLE',
      'postgres://postgres:postgres@localhost/app',
      'Password: required.',
      'password = getpass()',
      'password: DB_PASSWORD',
      'Flag any `-----BEGIN RSA PRIVATE KEY-----`.',
      `A bad example:\n\nsk_${'live'}_123abc456def789ghi000`,
    ])
      expect(await box.lint(text), text).toEqual([]);
  });
});

test('a repeated passage is one finding, and a short line under two headings is none', async () => {
  const box = await project(FILES);
  const passage = '- Keep each commit small enough that one person can review it in ten minutes.\n- Sign it.\n';
  const short = 'Run the tests of this package first.\n';
  expect(await box.lint(`# A\n${passage}\n${short}# B\n${short}\n${passage.replace('one ', 'one\n  ')}`)).toMatchObject(
    [{ line: 9, kind: 'repeated', message: 'This passage repeats the one at line 2.' }],
  );
  expect(brief(await box.lint(`- ${short}- Other.\n- ${short}`))).toEqual(['3 repeated']);
});

test('a size over the cap is reported where the cap is passed', async () => {
  const box = await project(FILES);
  const line = `${'é'.repeat(511)}.\n`;
  expect(await box.lint(line.repeat(15))).toEqual([]);
  expect(brief(await box.lint(line.repeat(20)))).toEqual(['16 too-large']);
});
