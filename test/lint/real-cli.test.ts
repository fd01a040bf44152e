import { execa } from 'execa';
import { expect, test } from 'vitest';
import { lintFile } from '../../src/lint/lint.ts';
import { occurrences } from '../support/testing.ts';
import { project, skillFile } from './projects.ts';

/** A project, what lint says of its files, and what the real CLI sends from it. */
async function onRealCli(files) {
  const box = await project(files, { real: true, script: () => 'Done.' });
  const env = { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  return {
    findings: (name) => lintFile(box.path(`app/${name}`)),
    async request(prompt) {
      await execa('gemini', ['-m', 'flash', '-p', prompt], {
        cwd: box.path('app'),
        env,
        extendEnv: false,
        stdin: 'ignore',
      });
      return box.api.requests.at(-1);
    },
  };
}

test('lint reports exactly the imports that the real CLI fails on', async () => {
  const { findings, request } = await onRealCli({
    'GEMINI.md': [
      'Use @acme/web here',
      '@./none.md',
      '@docs/a.md, then',
      '@./docs',
      '@../.gemini/settings.json',
      '~~~\n@Override\n~~~',
      '@docs/a.md `@safe/one` (@safe/two) a@safe.org @1safe\n```\n@Safe\n```',
    ].join('\n'),
    'docs/a.md': 'A',
  });
  const failed = [...(await request('hello')).context.matchAll(/Import failed: (\S+)/g)].map(([, name]) => `@${name}`);
  expect(failed).toHaveLength(6);
  expect((await findings('GEMINI.md')).map(({ message }) => /@\S+/.exec(message)[0])).toEqual(failed);
});

test('the real CLI repeats a circle, and stops five imports deep', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((at) => [`d${at}.md`, `DEPTH-${at} @d${at + 1}.md`]));
  const { findings, request } = await onRealCli({
    ...chain,
    'GEMINI.md': 'TOP-RULE @a.md @d1.md',
    'a.md': '@GEMINI.md',
  });
  const { context } = await request('hello');
  expect(occurrences(context, 'TOP-RULE')).toBe(2);
  expect(await findings('a.md')).toMatchObject([{ kind: 'circular-import' }]);
  expect([context.includes('DEPTH-5'), context.includes('DEPTH-6')]).toEqual([true, false]);
  expect(await findings('d4.md')).toEqual([]);
  expect(await findings('d5.md')).toMatchObject([{ message: expect.stringContaining('five files deep') }]);
});

test('commands and skills run under the names that lint gives, or not at all', async () => {
  const long = `${'long'.repeat(13)}.toml`;
  const { findings, request } = await onRealCli({
    '.gemini/commands/git/my fix.toml': 'prompt = "EXPANDED"',
    [`.gemini/commands/${long}`]: 'prompt = "EXPANDED"',
    '.gemini/commands/odd.toml': 'prompt = "EXPANDED"\ndescription = 3',
    '.gemini/skills/folder/SKILL.md': skillFile('declared'),
    '.gemini/skills/group/deep/SKILL.md': skillFile('deep'),
    '.claude/skills/theirs/SKILL.md': skillFile('theirs'),
    'AGENTS.md': 'FOR-OTHERS',
    'CLAUDE.md': 'FOR-OTHERS',
  });
  for (const file of ['git/my fix.toml', long]) {
    const [{ kind, message }] = await findings(`.gemini/commands/${file}`);
    expect(kind).toBe('other-name');
    expect((await request(/runs as (\S+),/.exec(message)[1])).prompt).toBe('EXPANDED');
  }
  const { prompt, system, context } = await request('/odd');
  expect(prompt).toBe('/odd');
  expect(await findings('.gemini/commands/odd.toml')).toMatchObject([{ line: 2, kind: 'not-loaded' }]);

  const offered = ['declared', 'folder', 'deep', 'theirs'].filter((name) => system.includes(`<name>${name}</name>`));
  expect(offered).toEqual(['declared']);
  expect(await findings('.gemini/skills/folder/SKILL.md')).toMatchObject([{ line: 2, kind: 'other-name' }]);
  expect(await findings('.gemini/skills/group/deep/SKILL.md')).toMatchObject([{ kind: 'not-loaded' }]);
  expect(context).not.toContain('FOR-OTHERS');
});
