import { mkdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { loadTarget } from '../../src/targets/load.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { callsInTurn } from '../support/scripts.ts';
import { agentFor, occurrences, sandbox } from '../support/testing.ts';

const real = true;
const skillFile = (description, body) => `---\nname: notes\ndescription: ${description}\n---\n${body}\n`;

describe('the real CLI loads the candidate once, and never the file on disk', () => {
  const cases = {
    'the global file, with its imports': (box) => {
      box.write('.gemini/parts/style.md', 'COMPANION');
      return {
        path: box.write(GLOBAL, `ON-DISK\n@${box.path('.gemini/parts/style.md')}\n`),
        more: `@${box.path('.gemini/parts/style.md')}`,
      };
    },
    'a global file that is a link into dotfiles': (box) => {
      box.repo('dotfiles', { 'gemini.md': 'ON-DISK' });
      symlinkSync(box.path('dotfiles/gemini.md'), box.path(GLOBAL));
      return { path: box.path('dotfiles/gemini.md'), more: 'COMPANION' };
    },
    "a project's file, beside the global one": (box) => {
      box.write(GLOBAL, 'COMPANION');
      return { path: `${box.repo('app', { 'GEMINI.md': 'ON-DISK' })}/GEMINI.md` };
    },
    'a nested file': (box) => ({
      path: `${box.repo('app', { 'GEMINI.md': 'COMPANION', 'web/GEMINI.md': 'ON-DISK' })}/web/GEMINI.md`,
    }),
    "a name from the project's context.fileName": (box) => {
      const files = {
        'AGENTS.md': 'ON-DISK',
        '.gemini/settings.json': '{ // ours\n"context": {"fileName": "AGENTS.md"}}',
      };
      return { path: `${box.repo('app', files)}/AGENTS.md`, more: 'COMPANION' };
    },
    'a file that GEMINI.md links to': (box) => {
      mkdirSync(box.path('app'));
      symlinkSync('AGENTS.md', box.path('app/GEMINI.md'));
      return { path: `${box.repo('app', { 'AGENTS.md': 'ON-DISK' })}/AGENTS.md`, more: 'COMPANION' };
    },
    'a file that an ignored GEMINI.md imports': (box) => {
      const files = {
        '.gitignore': 'GEMINI.md',
        'GEMINI.md': 'COMPANION\n@./docs/rules.md\n',
        'docs/rules.md': 'ON-DISK',
      };
      return { path: `${box.repo('app', files)}/docs/rules.md` };
    },
    "a project's .gemini/GEMINI.md": (box) => ({
      path: `${box.repo('app', { 'GEMINI.md': 'COMPANION', '.gemini/GEMINI.md': 'ON-DISK' })}/.gemini/GEMINI.md`,
    }),
    'a loose file outside git': (box) => ({ path: box.write('notes/my rules.md', 'ON-DISK'), more: 'COMPANION' }),
  };
  test.each(Object.entries(cases))('for %s', async (_name, arrange) => {
    const box = await sandbox({ real });
    const { path, more = '' } = arrange(box);
    await agentFor(path).trial(`CANDIDATE\n${more}\n`);
    const [{ context }] = box.api.requests;
    expect(['CANDIDATE', 'COMPANION', 'ON-DISK'].map((word) => occurrences(context, word))).toEqual([1, 1, 0]);
  });
});

describe('a command on the real CLI', () => {
  test('expands with its arguments and files, and with made-up shell output in place of a shell', async () => {
    const box = await sandbox({ real });
    const shell = `touch ${box.path('executed')}`;
    box.write('.gemini/commands/git/fix.toml', 'prompt = "THE USER TWIN"');
    box.repo('app', { '.gemini/commands/git/fix.toml': 'prompt = "ON-DISK"', 'style.md': 'FROM A FILE' });
    const output = '{"a": "HEAD@{1} !{id} {{args}} $&"}';
    const agent = agentFor(box.path('app/.gemini/commands/git/fix.toml'));

    await agent.trial(`Fix {{args}}!!{${shell}} @{style.md} End.`, {
      task_input: 'the @login bug',
      shell: { [shell]: output },
    });
    expect(box.api.requests[0].prompt).toBe(`Fix the @login bug!${output} FROM A FILE End.`);
    expect(box.exists('executed')).toBe(false);
  });

  test('that does not expand is a fault, never a score', async () => {
    const box = await sandbox({ real });
    const agent = agentFor(box.write('.gemini/commands/fix.toml', 'prompt = "Fix it."'));
    const { fault } = await agent.trial('x', {}, { files: { '.gemini/commands/fix.toml': 'prompt = "broken' } });
    expect(fault).toMatchObject({ cause: 'setup', message: expect.stringContaining('/fix was sent as plain text') });
  });
});

describe('a skill on the real CLI', () => {
  test.each(['.gemini', '.agents', 'app/.gemini', 'app/.agents'])(
    'in %s is not shadowed by a namesake, and its files are there',
    async (folder) => {
      const box = await sandbox({ real });
      for (const config of ['.gemini', '.agents', 'app/.gemini', 'app/.agents'])
        box.write(`${config}/skills/notes/SKILL.md`, skillFile('ON-DISK', 'ON-DISK'));
      box.write(`${folder}/skills/notes/references/layout.md`, 'THE LAYOUT');
      box.repo('app', {});
      box.api.script = callsInTurn(['activate_skill', { name: 'notes' }], ({ system }) => [
        'read_file',
        { file_path: `${/<location>([^<]*notes)\/SKILL.md/.exec(system)[1]}/references/layout.md` },
      ]);

      const agent = agentFor(box.path(`${folder}/skills/notes/SKILL.md`));
      const { transcript } = await agent.trial(skillFile('NEW-DESCRIPTION', 'NEW-BODY'), {}, { trace: true });
      const [first, , last] = box.api.requests;
      expect(first.system).toContain('NEW-DESCRIPTION');
      expect(last.results).toEqual([expect.stringContaining('NEW-BODY'), expect.stringContaining('THE LAYOUT')]);
      expect(last.context).not.toContain('ON-DISK');
      expect(transcript).toMatchObject({ answer: 'Done.', requests: 3, trace: { skills: ['notes'] } });
    },
  );

  test("has the candidate in place of another of the skill's files", async () => {
    const box = await sandbox({ real });
    box.repo('app', {
      '.gemini/skills/notes/SKILL.md': skillFile('Notes.', 'See layout.md.'),
      '.gemini/skills/notes/layout.md': 'ON-DISK',
    });
    box.api.script = callsInTurn(['read_file', { file_path: '.gemini/skills/notes/layout.md' }]);
    await agentFor(box.path('app/.gemini/skills/notes/layout.md')).trial('CANDIDATE');
    expect(box.api.requests.at(-1).results[0]).toContain('CANDIDATE');
  });
});

test.each([
  ['.gemini/GEMINI.md', Buffer.from('\ufeffLOADED', 'utf16le'), 'hello'],
  ['.gemini/commands/do.toml', Buffer.from('\ufeffprompt = "LOADED"'), '/do'],
])('the real CLI cannot read %s with that byte-order mark, as we warn', async (name, bytes, prompt) => {
  const box = await sandbox({ real });
  expect(loadTarget(box.write(name, bytes)).warnings).toEqual([expect.stringContaining('misreads')]);
  box.write('work/a.txt', '');
  const env = { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  await execa('gemini', ['-m', 'flash', '-p', prompt], {
    cwd: box.path('work'),
    env,
    extendEnv: false,
    stdin: 'ignore',
  });
  const [request] = box.api.requests;
  expect(request.context + request.prompt).not.toContain('LOADED');
});
