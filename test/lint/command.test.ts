import { symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { GLOBAL } from '../support/sandbox.ts';
import { project, skillFile } from './projects.ts';

const FILES = {
  '.gitignore': 'third-party/\n',
  'GEMINI.md': '# Rules\n\nRead `docs/gone.md`.\n@docs/style.md\n',
  'docs/style.md': 'Be brief.\n',
  'CLAUDE.md': 'Rule.\n',
  'web/AGENTS.md': 'Rule.\n',
  '.claude/skills/pr/SKILL.md': skillFile('pr'),
};
const LISTED = [
  ['app/GEMINI.md', true, false],
  ['app/docs/style.md', true, false],
  ['app/.claude/skills/pr/SKILL.md', false, true],
  ['app/CLAUDE.md', false, true],
  ['app/web/AGENTS.md', false, true],
];

const jsonIn = async (box, cwd, ...args) => JSON.parse((await box.cli([...args, '--json'], { cwd })).stdout);
const listOf = (box, files) => files.map((file) => [relative(box.home, file.path), file.loaded, file.other_agent]);

describe('lint', () => {
  test("checks the current project's files from any of its folders, and calls no model", async () => {
    const box = await project(FILES);
    box.write(GLOBAL, 'Use @acme/web.');
    box.write('app/third-party/tool/GEMINI.md', 'Use @acme/web.');
    const { exitCode, stdout } = await box.cli(['lint'], { cwd: 'app' });
    expect(exitCode).toBe(1);
    expect(stdout).toContain('\nGEMINI.md:3: dead-path: docs/gone.md does not exist.\n  Correct the path');
    expect(stdout).toMatch(/not loaded \(other agent\) +CLAUDE.md/);
    expect(stdout).toMatch(/1 finding in 5 files\.$/);

    const { files, findings } = await jsonIn(box, 'app/web', 'lint');
    expect(listOf(box, files)).toEqual(LISTED);
    expect(findings).toMatchObject([{ path: box.path('app/GEMINI.md'), line: 3, dead_fact: 'docs/gone.md' }]);
    expect(box.api.requests).toEqual([]);
  });

  test("checks the home's files outside a project, and in one that has none", async () => {
    const box = await project({ 'a.txt': '' });
    expect(await box.cli(['lint'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('No instruction file'),
    });
    box.write(GLOBAL, 'Rule.');
    for (const cwd of ['.', 'app'])
      expect(await box.cli(['lint'], { cwd })).toMatchObject({
        exitCode: 0,
        stdout: expect.stringMatching(/\.gemini\/GEMINI.md\n\nNo findings in 1 file\.$/),
      });
  });

  test('takes files with their imports, and folders', async () => {
    const box = await project({
      ...FILES,
      '.gemini/commands/a.toml': 'broken',
      '.gemini/skills/a/b/SKILL.md': skillFile('b'),
    });
    const filesOf = async (...named) =>
      listOf(box, (await jsonIn(box, 'app', 'lint', ...named)).files).map(([path]) => path);
    expect(await filesOf('GEMINI.md', 'docs/style.md')).toEqual(['app/GEMINI.md', 'app/docs/style.md']);
    expect(await filesOf('web', '.claude/skills/pr')).toEqual(['app/web/AGENTS.md', 'app/.claude/skills/pr/SKILL.md']);
    expect(await filesOf('.gemini')).toEqual(['app/.gemini/commands/a.toml', 'app/.gemini/skills/a/b/SKILL.md']);
  });

  test('refuses a name that leads to nothing, but a broken link is a finding', async () => {
    const box = await project(FILES);
    symlinkSync('nowhere.md', box.path('app/web/GEMINI.md'));
    const run = (name) => box.cli(['lint', name], { cwd: 'app' });
    expect(await run('GEMNI.md')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Check the path') });
    expect(await run('docs')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Name a file') });
    expect(await run('web/GEMINI.md')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(':1: not-loaded'),
    });
  });
});

describe('the current project, outside the project paths', () => {
  async function arrange() {
    const box = await project(FILES);
    box.write(GLOBAL, 'Rule.');
    box.write('code/other/GEMINI.md', '@AGENTS.md');
    box.write('code/other/AGENTS.md', 'Rule.');
    return box;
  }

  test("is listed first by discover, with other agents' files and what Gemini CLI loads", async () => {
    const box = await arrange();
    const rest = [GLOBAL, 'code/other/GEMINI.md', 'code/other/AGENTS.md'].map((path) => [path, true, false]);
    expect(listOf(box, await jsonIn(box, 'app/web', 'discover'))).toEqual([...LISTED, ...rest]);
    expect(listOf(box, await jsonIn(box, 'code/other', 'discover'))).toEqual([...rest.slice(1), rest[0]]);
  });

  test("is taken first by evolve-all, without other agents' files", async () => {
    const box = await arrange();
    const entries = await jsonIn(box, 'app', 'evolve-all', '--dry-run');
    expect(entries.map(({ target_path }) => relative(box.home, target_path))).toEqual([
      'app/GEMINI.md',
      'app/docs/style.md',
      GLOBAL,
      'code/other/GEMINI.md',
      'code/other/AGENTS.md',
    ]);
  });

  test('is left out by a trigger', async () => {
    const box = await arrange();
    const { all } = await box.cli(['trigger', 'run', '--dry-run'], { cwd: 'app' });
    expect(all).toContain(box.path(GLOBAL));
    expect(all).not.toContain(box.path('app/'));
  });
});
