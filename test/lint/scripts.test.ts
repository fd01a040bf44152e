import { describe, expect, test } from 'vitest';
import { project, skillFile } from './projects.ts';

const manifest = (name, scripts, more = {}) =>
  JSON.stringify({ name, scripts: Object.fromEntries(scripts.map((script) => [script, 'true'])), ...more });

const FILES = {
  'package.json': manifest('acme', ['build', 'test:unit'], { devDependencies: { '@scope/knip-cli': '1' } }),
  'packages/web/package.json': manifest('@acme/web', ['serve']),
  'packages/api/package.json': manifest('@acme/api', ['migrate']),
  Makefile:
    'include more.mk\nURL := http://a:1\nTOOLS = fmt\nall check: ; true\n$(TOOLS):\n\ttrue\nrun-%:\n\techo ship: it\n',
  'more.mk': 'docs:\n\ttrue\n',
  justfile: "import 'more.just'\nship := 'x'\nalias b := bundle\nbundle mode='a:b': tidy\n  echo\n",
  'more.just': '@tidy:\n  echo\n',
};

describe('scripts, targets and recipes', () => {
  test('that the project has, or that cannot be known, are no finding', async () => {
    const box = await project(FILES);
    for (const command of [
      ...['npm run build', 'npm run serve', 'npm run -s build -- --watch', 'npm run gone --if-present', 'npm run'],
      ...['npm run serve -w @acme/web', 'npm --workspace=packages/web run serve', 'pnpm --filter web serve'],
      ...['yarn workspace @acme/api migrate', 'cd packages/api && npm run migrate', 'pnpm -w build'],
      ...['pnpm --filter "./packages/*" serve', 'npm run build -w <pkg>', 'npm run <script>', 'npm run test:*'],
      ...['pnpm knip', 'yarn tsc', 'pnpm dlx thing', 'bun test', 'bun run src/main.ts', 'npm run my-script'],
      ...['make', 'make -j 4 all check V=1', 'make docs', 'make fmt', 'make run-web', 'make main.o', 'make -f x.mk y'],
      ...['just', 'just b', 'just bundle fast', 'just tidy', 'just --list', 'cd elsewhere && make ship'],
    ])
      expect(await box.deadFacts(`Run \`${command}\`.`), command).toEqual([]);
    for (const text of [
      'Use npm run to start a script. Just make sure.',
      '```\nmake small commits\njust ask first\n```',
      'Run the linter, e.g. `npm run lint`.',
      'Run `npm run lint` if it exists.',
      'There is no `npm run lint`.',
    ])
      expect(await box.deadFacts(text), text).toEqual([]);
  });

  test.each([
    ['npm run lint -- --fix', 'package.json has no script "lint".'],
    ['npm test', 'package.json has no script "test".'],
    ['pnpm quality', 'package.json has no script "quality".'],
    ['npm run migrate -w @acme/web', 'packages/web/package.json has no script "migrate".'],
    ['yarn workspace @acme/api serve', 'packages/api/package.json has no script "serve".'],
    ['npm --prefix packages/api run build', 'packages/api/package.json has no script "build".'],
    ['pnpm --filter @acme/admin serve', 'The project has no workspace "@acme/admin".'],
    ['make all ship', 'Makefile has no target "ship".'],
    ['just ship', 'justfile has no recipe "ship".'],
  ])('%s is dead', async (command, message) => {
    const box = await project(FILES);
    expect(await box.lint(`# Commands\n\n\`\`\`bash\n$ CI=1 ${command}  # often\n\`\`\``)).toMatchObject([
      { line: 4, kind: 'dead-script', message, deadFact: command },
    ]);
  });

  test('are found in running text, with a near name', async () => {
    const box = await project(FILES);
    expect(await box.lint('First npm run test:units, then push.')).toMatchObject([
      { deadFact: 'npm run test:units', cure: expect.stringContaining('Did you mean "test:unit"?') },
    ]);
  });

  test('are not judged with no manifest, a broken one, or a Makefile that computes its targets', async () => {
    const text = '`npm run lint`, `make ship`, `just ship`';
    expect(await (await project({ 'a.txt': '' })).deadFacts(text)).toEqual([]);
    const unknowable = { 'package.json': '{"scripts": ', Makefile: 'include $(RULES)\n', justfile: 'set fallback\n' };
    expect(await (await project(unknowable)).deadFacts(text)).toEqual([]);
  });

  test('of a skill that suits any project are dead only if they are its own', async () => {
    const box = await project(FILES);
    const body = 'Run `npm run lint`, then `npm run notes:draft`.\n\n```sh\nnpm run special\n```';
    expect(await box.deadFacts(skillFile('notes', body), '.gemini/skills/notes/SKILL.md')).toEqual([
      'npm run notes:draft',
    ]);
  });
});

describe('a package manager', () => {
  const LOCKED = { ...FILES, 'pnpm-lock.yaml': '', 'uv.lock': '' };

  test.each([
    ['Run `npm install` first.', 'npm install', 'pnpm'],
    ['Build with `yarn build`.', 'yarn build', 'pnpm'],
    ['Always use yarn for packages.', 'use yarn', 'pnpm'],
    ['```sh\npoetry add requests\n```', 'poetry add requests', 'uv'],
  ])('is contradicted by the lockfile in %j', async (text, deadFact, right) => {
    const box = await project(LOCKED);
    expect(await box.lint(text)).toMatchObject([{ kind: 'package-manager', deadFact, cure: `Use ${right} here.` }]);
  });

  test('is not, where the text forbids it, offers a choice, or means something else', async () => {
    const box = await project({ ...LOCKED, 'site/yarn.lock': '' });
    for (const text of [
      'Run `pnpm install` and `uv sync`.',
      'Never run `npm install`.',
      'Run `pnpm install` or `npm install`.',
      'Get it with `npm install -g tool`, `npx tool` or `pip install tool`.',
      'Users run `npm install @acme/web@latest`.',
      'For the site, run `yarn install`.',
      'Release with `npm publish`.',
    ])
      expect(await box.deadFacts(text), text).toEqual([]);
  });
});
