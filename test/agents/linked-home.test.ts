import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { execaSync } from 'execa';
import { expect, test, vi } from 'vitest';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { doneRows } from '../support/scripts.ts';
import { agentFor, isRunning, sandbox, snapshot } from '../support/testing.ts';

const CODEX = '.codex/AGENTS.md';
const SKILL = '---\nname: sign\ndescription: Signs.\n---\nOld.\n';

/** A home with logins and documents. `shell` makes an agent of a script. */
async function livedIn() {
  const box = await sandbox();
  for (const name of ['.codex/auth.json', '.gemini/oauth_creds.json', '.gemini/antigravity-cli/token', '.env'])
    box.write(name, 'A-LOGIN');
  for (const name of ['documents/deep/letter.txt', '.codex/sessions/one.jsonl']) box.write(name, 'Mine.');
  box.write(CODEX, 'Old.');
  let scripts = 0;
  return Object.assign(box, { shell: (script) => `sh ${box.write(`../agent-${scripts++}.sh`, script)}` });
}

const answerOf = async (call) => (await call).transcript.answer;

test.each([
  CODEX,
  GLOBAL,
  '.config/opencode/AGENTS.md',
  '.claude/skills/sign/SKILL.md',
  '.agents/skills/sign/SKILL.md',
])(
  '~/%s is a real file in the HOME of a trial and missing from that of a helper, and no login is copied',
  async (name) => {
    const box = await livedIn();
    const look = `test -L ~/${name} || cat ~/${name}; cat ~/.codex/auth.json ~/.gemini/antigravity-cli/token`;
    const agent = agentFor(box.write(name, SKILL), {
      agentCommand: box.shell(`${look}; grep -rl A-LOGIN ${box.tmp}; :`),
    });
    const before = snapshot(box.home);
    expect(await answerOf(agent.trial('New. '))).toBe('New. A-LOGINA-LOGIN');
    expect(await answerOf(agent.helper('Hello.'))).toBe('A-LOGINA-LOGIN');
    expect([agent.target.warnings, snapshot(box.home)]).toEqual([[], before]);
  },
);

test('a file in the home itself also lies above the working folder', async () => {
  const box = await livedIn();
  const agent = agentFor(box.write('CLAUDE.md', 'Old.'), {
    agentCommand: box.shell('cat ~/CLAUDE.md ../CLAUDE.md; ls'),
  });
  expect(await answerOf(agent.trial('New.'))).toBe('New.New.');
});

test.each([
  ['CODEX_HOME', '.codex', 'AGENTS.md'],
  ['CODEX_HOME', 'codex-home', 'AGENTS.md'],
  ['CODEX_HOME', '../outside', 'AGENTS.md'],
  ['XDG_CONFIG_HOME', '.config', 'opencode/AGENTS.md'],
  ['XDG_CONFIG_HOME', '../outside', 'opencode/AGENTS.md'],
  ['XDG_CONFIG_HOME', '../outside', 'AGENTS.md'],
  ['SOME_AGENT_RULES', '.some/rules.md', ''],
])('%s=%s leads to the candidate', async (variable, value, below) => {
  const box = await livedIn();
  process.env[variable] = box.path(value);
  const rest = below && `/${below}`;
  box.write(`${dirname(value + rest)}/login`, 'A-LOGIN');
  const agentCommand = box.shell(
    `file=$${variable}${rest}; cat $file $(dirname $file)/login; grep -rl A-LOGIN ${box.tmp}; :`,
  );
  expect(await answerOf(agentFor(box.write(value + rest, 'Old.'), { agentCommand }).trial('New. '))).toBe(
    'New. A-LOGIN',
  );
});

test('a file that several agents share by links is staged under the name that was given', async () => {
  const box = await livedIn();
  const shared = box.write('dotfiles/rules.md', 'Old.');
  mkdirSync(box.path('.claude'));
  for (const name of [GLOBAL, '.claude/CLAUDE.md', '.claude/other-name.md']) symlinkSync(shared, box.path(name));
  const agentCommand = box.shell('cat ~/.claude/*.md; echo Changed. > ~/.claude/CLAUDE.md');
  expect(await answerOf(agentFor(box.path('.claude/CLAUDE.md'), { agentCommand }).trial('New.'))).toBe('New.New.');
  expect(box.read(shared)).toBe('Old.');
});

test('a settings folder kept in git is of the home, and a repository further down is a project', async () => {
  const box = await livedIn();
  const placeOf = (folder, name) =>
    agentFor(`${box.repo(folder, { [name]: SKILL })}/${name}`, { agentCommand: 'cat' }).target.place;
  expect(placeOf('.claude', 'CLAUDE.md')).toEqual({ home: box.home });
  expect(placeOf('.claude/skills/sign', 'SKILL.md')).toEqual({ home: box.home });
  expect(placeOf('.codex/worktrees/app', 'AGENTS.md').root).toBe(box.path('.codex/worktrees/app'));
});

test('Gemini CLI gets no copy of the folder that holds the login of another agent', async () => {
  const box = await livedIn();
  const contents = await agentFor(box.path(CODEX)).workspace.contents();
  expect([...contents.keys()].filter((path) => /auth\.json|sessions/.test(path))).toEqual([]);
});

test("backups, the task file, and a skill's ignored files and runs are not in that HOME", async () => {
  const box = await livedIn();
  const skill = '.claude/skills/sign';
  for (const name of ['notes.md', 'token.json', 'output/sign/.target', 'SKILL.md.20270101_000000.bak'])
    box.write(`${skill}/${name}`, '');
  box.write(`${skill}/.gitignore`, 'token.json');
  box.write('.claude/CLAUDE.md.20270101_000000.bak', '');
  const flags = {
    agentCommand: box.shell('cd; find .claude ! -type d | sort'),
    evalDataset: box.write('.claude/t.jsonl', ''),
  };
  expect(await answerOf(agentFor(box.write(`${skill}/SKILL.md`, SKILL), flags).trial('New.'))).toBe(
    `${skill}/SKILL.md\n${skill}/notes.md`,
  );
});

test('an import of another version is staged, and never written through a link', async () => {
  const box = await livedIn();
  const agent = agentFor(box.path(CODEX), {
    agentCommand: box.shell('cat ~/.codex/sessions/*/* ~/.codex/sessions/one*'),
  });
  const before = snapshot(box.home);
  const files = { [CODEX]: 'New.', '.codex/sessions/new/part.md': 'Part. ' };
  expect([await answerOf(agent.trial('New.', {}, { files })), snapshot(box.home)]).toEqual(['Part. Mine.', before]);
});

test.each([
  ['leaves files and read-only folders', 'echo x > ~/.codex/left; echo x > ~/.codex/AGENTS.md; chmod 500 ~/.codex ~'],
  ['leaves a name that is no text', `touch ~/$(printf '\\377') $TMPDIR/$(printf '\\377') $(printf '\\377')`],
  ['removes its HOME', 'rm -r ~'],
  ['swaps a folder for a link', 'rm -r ~/.codex; ln -s REAL/.codex ~/.codex'],
  ['swaps its HOME for a link', 'rm -r ~; ln -s REAL ~'],
  ['swaps its TMPDIR for a link', 'rm -r $TMPDIR; ln -s REAL $TMPDIR'],
  ['swaps its working folder for a link', 'here=$PWD; cd /; rm -r $here; ln -s REAL $here'],
  ['swaps the overlay for a link', 'rm -r $GEMINI_CLI_HOME; ln -s REAL $GEMINI_CLI_HOME'],
  [
    "swaps the overlay's folders for links",
    'cd $GEMINI_CLI_HOME; rm -r .gemini .codex; ln -s REAL/.gemini REAL/.codex .',
  ],
])("after an agent that %s, the next trial starts afresh and nothing of the user's is gone", async (_what, deed) => {
  const box = await livedIn();
  const before = snapshot(box.home);
  const script = `cat ~/${CODEX}; ls -A . ~/.codex/ | grep -v /; ${deed.replaceAll('REAL', box.home)}`;
  const agent = agentFor(box.path(CODEX), { agentCommand: box.shell(script), allowEdits: true });
  const first = await answerOf(agent.trial('New.'));
  expect([first, await answerOf(agent.trial('New.'))]).toEqual([expect.stringContaining('New.'), first]);
  agent.workspace.close();
  expect([snapshot(box.home), box.list(box.tmp)]).toEqual([before, []]);
});

test.each(['SIGKILL', 'SIGINT'])(
  'after %s the links are cleared away, and nothing that they lead to',
  async (signal) => {
    const box = await livedIn();
    const tasks = box.write('../t.jsonl', jsonl(doneRows(2)));
    const before = snapshot(box.home);
    const agent = box.shell(
      `echo $$ > ${box.path('../pid.new')}; mv ${box.root}/pid.new ${box.root}/pid; exec sleep 60`,
    );
    const env = { XDG_STATE_HOME: box.path('../state') };
    const running = box.cli(['eval', box.path(CODEX), '--eval-dataset', tasks, '--agent-command', agent], {
      cwd: '..',
      env,
    });
    const pid = Number(await vi.waitFor(() => readFileSync(box.path('../pid'), 'utf8'), 60_000));
    const links = execaSync('find', [box.tmp, '-type', 'l']).stdout;
    expect(links).toMatch(/\/documents$/m);

    running.kill(signal);
    await running;
    if (signal === 'SIGKILL') {
      if (isRunning(pid)) process.kill(pid);
      expect(box.list(box.tmp)).not.toEqual([]);
      // Left by no run of ours, but named like it.
      symlinkSync(box.home, `${box.tmp}/gemini-evolve-${running.pid}-abcdef`);
      await box.cli(['--version']);
    }
    expect([box.list(box.tmp), snapshot(box.home)]).toEqual([[], before]);
  },
);
