import { expect, test } from 'vitest';
import { blocksOf } from '../../src/core/markdown.ts';
import { importsIn } from '../../src/gemini/imports.ts';
import { importsWithLines } from '../../src/lint/checks/imports.ts';
import { PathIndex } from '../../src/lint/project/path-index.ts';
import { justRecipes, makeTargets } from '../../src/lint/project/recipes.ts';
import { commandsIn, splitCommands } from '../../src/lint/text/commands.ts';
import { pathsIn } from '../../src/lint/text/paths.ts';
import { snippetsOf } from '../../src/lint/text/snippets.ts';
import { fc, forAll, textOf } from '../support/property.ts';
import { project } from './projects.ts';

const markdown = textOf(
  ...['`src/a.ts`', ' src/b.ts ', '[c](docs/c.md)', '``src/d.ts``', '`npm run e`', '@f.md', ' ', 'é😀', '. ', ':'],
  ...[
    '\n',
    '\n\n',
    '\n- ',
    '\n  ',
    '\n> ',
    '\n# ',
    '\n```sh\n',
    '\n```\n',
    '\n| a | b |\n| - | - |\n| ',
    ' | ',
    '---\n',
  ],
);
const name = fc.stringMatching(/^[a-z][a-z0-9_-]{3,8}x$/);

test('every path stands on the line that is given for it, as it is written', async () => {
  let seen = 0;
  await forAll(markdown, (text) => {
    const snippets = snippetsOf(blocksOf(text));
    for (const { written, snippet } of pathsIn(snippets, commandsIn(snippets))) {
      seen++;
      // A span that runs over several lines has the first one's number.
      const lines = text.split('\n').slice(snippet.line - 1, snippet.text.includes(' ') ? undefined : snippet.line);
      expect(lines.join(' ').replace(/\s+/g, ' ')).toContain(written.split(' ')[0]);
    }
  });
  expect(seen).toBeGreaterThan(100);
});

test("imports are the CLI's own, each on its line", () =>
  forAll(markdown, (text) => {
    const imports = importsWithLines(text);
    expect(imports.map((one) => one.name)).toEqual(importsIn(text));
    for (const one of imports) expect(text.split('\n')[one.line - 1]).toContain(`@${one.name}`);
  }));

test('a line of shell splits into the commands that it was made of', () =>
  forAll(
    fc.array(fc.array(name, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 }),
    fc.constantFrom(' && ', '; ', ' | ', '||'),
    (commands, joint) => {
      const line = `$ A="b c" ${commands.map((words) => `${words.join(' ')} "a; #b"`).join(joint)} # c && d`;
      expect(splitCommands(line).map(({ words }) => words)).toEqual(commands.map((words) => [...words, 'a; #b']));
    },
  ));

test('a Makefile and a justfile have their rules, and not their variables or the words of their bodies', () =>
  forAll(fc.uniqueArray(name, { minLength: 3, maxLength: 8 }), ([variable, inBody, ...rules]) => {
    const file = (indent) =>
      `${variable} := a:b\n${rules.map((rule) => `${rule}: dep\n${indent}${inBody}: c\n`).join('')}`;
    for (const recipes of [makeTargets(file('\t')), justRecipes(file('  '))])
      expect([variable, inBody, ...rules].filter(recipes.mayHave)).toEqual(rules);
  }));

test('the index finds the same paths as a search of them all', () => {
  const path = fc
    .array(fc.constantFrom('a', 'b', 'ab'), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join('/'));
  return forAll(fc.array(path), path, (files, tail) => {
    const all = files.flatMap((file) => file.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/')));
    expect(new Set(new PathIndex(files).endingIn(tail))).toEqual(
      new Set(all.filter((one) => `/${one}`.endsWith(`/${tail}`))),
    );
  });
});

test('no text of the largest size stalls the check', async () => {
  const box = await project({ 'package.json': '{}', 'src/a.ts': '' });
  for (const piece of [
    'a/',
    '`a` ',
    'a.\n',
    '[',
    '@a and more words ',
    'if ',
    '"',
    '- a:\n',
    '| a ',
    'password: ',
    ' ',
    '.',
    'a:\n\n',
  ]) {
    // CPU time, which a busy machine does not stretch.
    const start = process.cpuUsage();
    const findings = await box.lint(`Rule. ${piece.repeat(250_000 / piece.length)}`);
    expect(findings.map(({ kind }) => kind)).toContain('too-large');
    expect(process.cpuUsage(start).user / 1000, piece).toBeLessThan(10_000);
  }
});
