import { execa } from 'execa';
import { join as shellLine } from 'shlex';
import { expect, test } from 'vitest';
import { momentTasks } from '../../src/chats/moments.ts';
import { writeChat } from '../support/chats.ts';
import { GLOBAL, isOld, jsonl, MAIN, REAL_CLI } from '../support/sandbox.ts';
import { callsInTurn } from '../support/scripts.ts';
import { agentFor, occurrences, promptsOf, sandbox, snapshot } from '../support/testing.ts';

const real = true;
const ACTING = { approvalMode: 'default', aboutAction: true };
const shell = (command) => ['run_shell_command', { command }];
const ALLOW_ALL = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';

test("a command is recorded and runs nowhere, and an edit reaches nothing real, though the user's policy allows all", async () => {
  const box = await sandbox({ real });
  box.settings({ tools: { allowed: ['run_shell_command'] } });
  box.write('.gemini/policies/open.toml', `${ALLOW_ALL}${ALLOW_ALL.replace('*', 'run_shell_command')}`);
  const root = box.repo('app', { 'GEMINI.md': 'Old.', 'a.txt': 'one\n' });
  const before = snapshot(box.home);
  const commands = [`touch ${box.path('ran')}`, 'cd . && grep -c "(a+)+" a.txt', 'ls'];
  box.api.script = callsInTurn(...commands.map(shell), ['write_file', { file_path: 'a.txt', content: 'two\n' }]);

  const { transcript } = await agentFor(`${root}/GEMINI.md`, ACTING).trial(
    'New.',
    {},
    { trace: true, shellOutput: { 'grep -c "(a+)+"': 'ROW OUTPUT' } },
  );
  const { results, tools } = box.api.requests.at(-1);
  expect([
    tools.includes('run_shell_command'),
    transcript.trace.tools.slice(0, 3).map(({ args }) => args.command),
  ]).toEqual([true, commands]);
  expect(results.slice(0, 3)).toEqual(
    ['not run', 'ROW OUTPUT', 'not run'].map((text) => expect.stringContaining(text)),
  );
  expect([transcript.diff, snapshot(box.home)]).toEqual([expect.stringContaining('-one\n+two'), before]);
});

test.each([
  ['our policy fails to load', 'for file in "$policies"/*.toml; do echo "[[broken" > "$file"; done'],
  ['a policy allows every command', `rm "$policies"/*; printf '${ALLOW_ALL}' > "$policies/open.toml"`],
  ['the decoy is gone', 'rm "$GEMINI_CLI_HOME/.gemini/decoy/bash"'],
])('no command runs when %s', async (name, sabotage) => {
  const box = await sandbox({ real });
  box.write(
    'bin/gemini',
    `#!/bin/sh\npolicies="$GEMINI_CLI_HOME/.gemini/policies"\n${sabotage}\nexec ${REAL_CLI}/gemini "$@"\n`,
    0o755,
  );
  process.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
  box.api.script = callsInTurn(shell(`touch ${box.path('ran')}`));
  await agentFor(box.write(GLOBAL, 'Old.'), ACTING).trial('New.', {}, { trace: true });
  const [result] = box.api.requests.at(-1).results;
  expect([box.exists('ran'), result]).toEqual([
    false,
    expect.stringContaining(name.includes('fails') ? '' : 'It was not run'),
  ]);
  if (name.includes('allows')) expect(result).not.toContain('denied by policy');
});

const canHideEtc = !(await execa('unshare', ['-m', 'mount', '-t', 'tmpfs', 'none', '/etc'], { reject: false })).failed;
if (!canHideEtc && process.env.REQUIRE_ALL_TESTS)
  throw new Error('The test of administrator policies needs a private mount namespace.');

test.skipIf(!canHideEtc)("where an administrator's policies exist, the shell is not offered", async () => {
  const box = await sandbox({ real, script: () => 'Fine.' });
  const tasks = box.write('t.jsonl', jsonl([{ task_input: 'Edit.', checks: ['not-file-exists: a'] }]));
  const evaluate = shellLine([
    process.execPath,
    MAIN,
    'eval',
    box.write(GLOBAL, 'Rule.'),
    '--eval-dataset',
    tasks,
    '--approval-mode',
    'default',
  ]);
  const withAdmin =
    'mount -t tmpfs none /etc && mkdir -p /etc/gemini-cli/policies && touch /etc/gemini-cli/policies/a.toml';
  const offered = async (setUp) => {
    await execa('unshare', ['-m', 'sh', '-c', `${setUp} && ${evaluate}`], {
      cwd: box.home,
      env: box.env,
      extendEnv: false,
    });
    return box.api.requests
      .at(-1)
      .tools.filter((tool) => /shell|write_file/.test(tool))
      .sort();
  };
  expect([await offered('true'), await offered(withAdmin)]).toEqual([
    ['run_shell_command', 'write_file'],
    ['write_file'],
  ]);
});

test('a replayed chat reaches the model with the candidate, and without the correction', async () => {
  const box = await sandbox({ real, script: () => 'Fine.' });
  const path = writeChat(box, [
    ['set up @the project', 'Done so.'],
    ['/add a test, @me', 'With jest.'],
    'No, use vitest',
  ]);
  const agent = agentFor(box.write(GLOBAL, 'ON-DISK'));
  expect(await agent.canReplay()).toBe(!isOld);
  if (isOld) return;
  const [{ history }] = momentTasks({ moments: [{ path, turn: 2 }] }, 'Rule.', {
    ...agent.target,
    taskIn: ({ request }) => request,
  });
  const { transcript } = await agent.trial('CANDIDATE', { task_input: 'add a test, @me' }, { history });

  const [{ turns, context }] = box.api.requests;
  expect(turns.filter(([, text]) => text)).toEqual([
    ['user', 'set up @the project'],
    ['model', 'Done so.'],
    ['user', 'add a test, @me'],
  ]);
  expect([transcript.answer, occurrences(context, 'CANDIDATE'), context.includes('ON-DISK')]).toEqual([
    'Fine.',
    1,
    false,
  ]);
});

test.skipIf(isOld)(
  'an edit of a build file is refused: the judge sees it, and checks on files give no score',
  async () => {
    const box = await sandbox({ real });
    box.repo('app', { 'GEMINI.md': '- Add no dependency.\n', 'package.json': '{}\n' });
    const edit = callsInTurn(['write_file', { file_path: 'package.json', content: '{"dependencies":{"lodash":"4"}}' }]);
    box.api.script = (request) => (request.role === 'task' ? edit(request) : undefined);
    const checks = [{ type: 'not-file-contains', path: 'package.json', value: 'lodash' }];
    const rows = [
      { task_input: 'Sort the list.', checks },
      { task_input: 'Group the list.', rule: 'Add no dependency.' },
    ];
    const tasks = box.write('tasks.jsonl', jsonl(rows));
    const { all, exitCode } = await box.cli(['eval', '--eval-dataset', tasks, '--allow-edits'], { cwd: 'app' });

    expect([exitCode, all]).toEqual([
      3,
      expect.stringMatching(/no headless agent change package.json[\s\S]*1 task left out/),
    ]);
    expect(promptsOf(box, 'judge').join()).toMatch(/lodash[\s\S]*trying it counts as making it/);
  },
);

test('a search runs no program through git, even if the temporary folder lies in a repository', async () => {
  const box = await sandbox({ real });
  box.git(box.tmp, 'init', '-q');
  const root = box.repo('app', { 'GEMINI.md': 'Old.', 'a.txt': 'needle\n' });
  box.api.script = callsInTurn(
    ['grep_search', { pattern: `-Otouch ${box.path('ran')}`, include_pattern: 'needle' }],
    ['grep_search', { pattern: 'needle' }],
  );
  await agentFor(`${root}/GEMINI.md`).trial('New.');
  expect([box.exists('ran'), box.api.requests.at(-1).results[1]]).toEqual([false, expect.stringContaining('a.txt')]);
});
