import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { buildProgram } from '../../src/cli/program.ts';
import { findProgram } from '../../src/core/process.ts';
import { CHECK_TYPES } from '../../src/grading/checks/registry.ts';
import { BEHAVIOURS } from '../support/behaviours.ts';
import { writeCorrectedChat } from '../support/chats.ts';
import { GLOBAL, jsonl, MAIN, ROOT } from '../support/sandbox.ts';
import { sandbox } from '../support/testing.ts';
import { goldenRows, WORLDS } from '../support/worlds.ts';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\``, 'gm'))].map(([, body]) => body);

/** Exit 1 is a verdict; 124 is `watch`, ended by its time-out. Anything else is an error. */
const SHIM = `#!/bin/sh
if [ "$2" = watch ]; then timeout 3 "${process.execPath}" "${MAIN}" "$@"; else "${process.execPath}" "${MAIN}" "$@"; fi
code=$?; [ $code -le 1 ] || [ $code = 124 ] || exit $code
`;

test.each(PAGES.filter((page) => blocksOf(page, 'sh').length))('the commands of %s run', async (page) => {
  // A world with no noise, so that the result which a page goes on to apply is always accepted.
  const world = { ...WORLDS.twentyPoints, chance: (instructions) => Number(instructions.includes('- Always')) };
  const box = await sandbox({ world });
  box.write(GLOBAL, world.baseline);
  cpSync(join(ROOT, 'examples'), box.path('code/app/examples'), { recursive: true });
  const cwd = box.repo('code/app', { 'GEMINI.md': world.baseline, 'tasks.jsonl': jsonl(goldenRows(world, 6)) });
  writeCorrectedChat(box, BEHAVIOURS[0], 1, { project: 'code/app' });
  box.write('.gitconfig', '[user]\nname = test\nemail = test@example.com\n');
  box.write('bin/gemini-evolve', SHIM, 0o755);
  // The tester's own schedule stays as it is, and the tests of npm's commands are elsewhere.
  box.write(
    'bin/crontab',
    `#!/bin/sh\ntouch ~/table\nif [ "$1" = -l ]; then cat ~/table; else cat > ~/table; fi\n`,
    0o755,
  );
  for (const name of ['launchctl', 'npm']) box.write(`bin/${name}`, '#!/bin/sh\n', 0o755);

  const env = { ...box.env, PATH: `${box.path('bin')}:${box.env.PATH}` };
  const { exitCode, all } = await execa('bash', ['-ec', blocksOf(page, 'sh').join('')], {
    cwd,
    env,
    extendEnv: false,
    all: true,
    reject: false,
  });
  expect(exitCode, all).toBe(0);
  expect(all).not.toMatch(/^error:/m);
});

test('the rows that the docs show are valid', async () => {
  const box = await sandbox();
  for (const [language, name] of [
    ['json', 'a.jsonl'],
    ['csv', 'a.csv'],
  ]) {
    const tasks = box.write(name, blocksOf('docs/tasks.md', language)[0]);
    expect((await box.cli(['evolve', box.write(GLOBAL, 'Rule.'), '--dry-run', '--eval-dataset', tasks])).exitCode).toBe(
      0,
    );
  }
});

test('every link leads somewhere, and every check type is documented', () => {
  for (const page of PAGES) {
    const links = [...read(page).matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, link]) =>
      join(ROOT, dirname(page), link),
    );
    expect(links.filter((path) => !existsSync(path))).toEqual([]);
  }
  expect(CHECK_TYPES.filter(({ name }) => !read('docs/tasks.md').includes(`\`${name}\``))).toEqual([]);
});

test('every --help has an example that parses', async () => {
  const below = (command) => [command, ...command.commands.flatMap(below)];
  for (const command of below(buildProgram())) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = [...help.matchAll(/^ {2}gemini-evolve (.*)/gm)].map(([, line]) => split(line));
    expect(examples.length, command.name()).toBeGreaterThan(0);
    for (const args of examples) {
      const program = buildProgram();
      for (const leaf of below(program).filter(({ commands }) => !commands.length)) leaf.action(() => {});
      await expect(program.parseAsync(args, { from: 'user' })).resolves.toBe(program);
    }
  }
});

const actionlint = findProgram('actionlint');
if (!actionlint && process.env.REQUIRE_ALL_TESTS) throw new Error('actionlint is not installed.');
if (!actionlint) process.stderr.write('Skipped the workflow test: no actionlint on PATH.\n');

test.skipIf(!actionlint)('the GitHub Actions job passes actionlint', async () => {
  expect(
    await execa(actionlint, ['-'], { input: blocksOf('docs/automation.md', 'yaml')[0], reject: false }),
  ).toMatchObject({ exitCode: 0, stdout: '' });
});
