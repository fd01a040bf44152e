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
