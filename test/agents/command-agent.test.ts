import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { jsonl } from '../support/sandbox.ts';
import { doneRows } from '../support/scripts.ts';
import { agentFor, sandbox } from '../support/testing.ts';

async function project() {
  const box = await sandbox();
  box.repo('app', { 'CLAUDE.md': 'Always sign your answers with the name of the purple lighthouse keeper.\n' });
  box.write('tasks.jsonl', jsonl(doneRows(2)));
  return Object.assign(box, {
    evalWith: (command) =>
      box.cli(['eval', 'app/CLAUDE.md', '--eval-dataset', 'tasks.jsonl', '--agent-command', command]),
  });
}

test('the prompt is one argument, and no shell sees it', async () => {
  const box = await project();
  const prompt = `$(touch ${box.path('ran')}); "quoted" $& {prompt}`;
  const { transcript } = await agentFor(box.path('app/CLAUDE.md'), { agentCommand: "printf '[%s]' {prompt}" }).helper(
    prompt,
  );
  expect([transcript.answer, box.exists('ran')]).toEqual([`[${prompt}]`, false]);
});

test('exit 0 with no output is a failure', async () => {
  const box = await project();
  const { fault } = await agentFor(box.path('app/CLAUDE.md'), { agentCommand: 'true' }).trial('New.');
  expect(fault.message).toBe('the reply was empty');
});

test("the canary passes an agent that reads the candidate under the target's name, and stops any other", async () => {
  const box = await project();
  expect(await box.evalWith(`sh -c 'cat CLAUDE.md || echo none'`)).toMatchObject({ exitCode: 0 });
  expect(await box.evalWith(`cat ${box.path('app/CLAUDE.md')}`)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('did not read the staged copy'),
  });
  expect(await box.evalWith(`cat CLAUDE.md ${box.path('app/CLAUDE.md')}`)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('reads the real'),
  });
});

const SKILL = '---\nname: sign\ndescription: Signs.\n---\nSee notes.md.\n';

test.each([
  ['AGENTS.md', 'AGENTS.md'],
  ['web/AGENTS.md', 'AGENTS.md'],
  ['.claude/CLAUDE.md', '.claude/CLAUDE.md'],
  ['.cursor/rules/style.mdc', '.cursor/rules/style.mdc'],
  ['docs/style.md', 'docs/style.md'],
  ['.claude/skills/sign/SKILL.md', '.claude/skills/sign/SKILL.md'],
])("a project's %s is staged at its own path, with no word on Gemini CLI", async (name, fromCwd) => {
  const box = await project();
  const agentCommand = `sh -c 'cat ${fromCwd} GEMINI.md; ls $GEMINI_CLI_HOME/.gemini/skills; echo $HOME'`;
  const path = box.write(`app/${name}`, SKILL);
  const { transcript } = await agentFor(path, { agentCommand }).trial('New.\n');
  expect(transcript.answer).toBe(`New.\n${box.home}`);
  for (const job of ['eval', 'evolve --dry-run']) {
    const { all } = await box.cli([
      ...job.split(' '),
      path,
      '--eval-dataset',
      'tasks.jsonl',
      '--agent-command',
      agentCommand,
    ]);
    expect(all).toContain(path);
    expect(all).not.toContain('Gemini CLI');
  }
});

test('a skill keeps its files outside git, and under the name of a link', async () => {
  const box = await sandbox();
  box.write('app/README.md', 'An app. ');
  box.write('app/.agents/skills/sign/SKILL.md', SKILL);
  box.write('app/.agents/skills/sign/notes.md', 'Notes. ');
  mkdirSync(box.path('app/.claude/skills'), { recursive: true });
  symlinkSync('../../.agents/skills/sign', box.path('app/.claude/skills/sign'));
  const agentCommand = `sh -c 'cat README.md .claude/skills/sign/notes.md .*/skills/sign/SKILL.md'`;
  const { transcript } = await agentFor(box.path('app/.claude/skills/sign/SKILL.md'), { agentCommand }).trial('New.');
  expect(transcript.answer).toBe('An app. Notes. New.New.');
});

test.each([
  [[], `sh -c 'cat CLAUDE.md || echo none'`, 0, /agent.* answers\n.*staged CLAUDE\.md/],
  [['.codex/AGENTS.md'], `sh -c 'cat ~/.codex/AGENTS.md || echo none'`, 0, /staged AGENTS\.md/],
  [['.codex/AGENTS.md'], 'echo none', 3, /did not read the staged copy.*path at which this agent loads it/],
  [[], 'echo none', 3, /no word from a project's AGENTS.md, CLAUDE.md, GEMINI.md\. Name the file/],
  [[], `sh -c 'echo Not logged in >&2; exit 1'`, 3, /Not logged in\. Run it by hand/],
  [[], 'no-such-agent', 3, /no-such-agent was not found on PATH/],
])('doctor %j checks the agent %s, and needs no Gemini CLI', async (file, command, exitCode, line) => {
  const box = await sandbox();
  box.write('.codex/AGENTS.md', 'Rule.');
  const result = await box.cli(['doctor', ...file, '--agent-command', command], { env: { PATH: '/usr/bin:/bin' } });
  expect([result.exitCode, result.stdout, box.list(box.tmp)]).toEqual([exitCode, expect.stringMatching(line), []]);
});

test('whatever an agent does to its workspace is undone before the next trial, never through a link', async () => {
  const box = await project();
  box.write('app/src/a.txt', 'one');
  box.write('outside/a.txt', 'kept');
  const script = box.write(
    'agent.sh',
    `cat src/a.txt; ls; rm -r src; ln -s ${box.path('outside')} src; mkdir -p new/deep; echo x > CLAUDE.md`,
  );
  const agent = agentFor(box.path('app/CLAUDE.md'), { agentCommand: `sh ${script}` });
  const first = await agent.trial('New.');
  expect((await agent.trial('New.')).transcript.answer).toBe(first.transcript.answer);
  expect(box.read('outside/a.txt')).toBe('kept');
});

test("another agent's failed login is not answered with advice about Gemini", async () => {
  const box = await project();
  const { exitCode, stderr } = await box.evalWith(
    box.write('agent', '#!/bin/sh\necho "Not logged in" >&2; exit 1\n', 0o755),
  );
  expect([exitCode, stderr.includes('GEMINI_API_KEY')]).toEqual([3, false]);
  expect(stderr).toContain('agent once by hand');
});
