import { expect, test } from 'vitest';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { agentFor, sandbox } from '../support/testing.ts';

/** Each of these once took minutes or gigabytes. The caps are far above what they need now. */
const CAPPED = { timeout: 60_000, env: { NODE_OPTIONS: '--max-old-space-size=256' } };
const ALIASES = Array.from(
  { length: 12 },
  (_, at) => `k${at}: &k${at} [${Array(9).fill(at ? `*k${at - 1}` : 'x')}]`,
).join('\n');
const ROW = { task_input: 'a', expected_behavior: 'b' };

test.each([
  ['YAML aliases', 'a.yaml', `${ALIASES}\ntask_input: a\nchecks: *k11`, 2, 'aliases'],
  [
    '10,000 rows with one input',
    'a.jsonl',
    jsonl(Array.from({ length: 10_000 }, (_, at) => ({ ...ROW, checks: [`contains: ${at}`] }))),
    2,
    'give each row its own task',
  ],
  ['a cell of 300,000 spaces', 'a.csv', `task_input,__expected\na,contains: b${' '.repeat(300_000)}c`, 0, 'train=1'],
  ['150,000 lines of {', 'a.jsonl', '{\n'.repeat(150_000), 2, 'line 1'],
  ['JSON nested 100,000 deep', 'a.json', '['.repeat(100_000), 2, 'nested too deeply'],
  [
    'a row nested 100,000 deep',
    'a.jsonl',
    `{"task_input": "a", "checks": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`,
    2,
    'line 1',
  ],
])('a task file with %s ends at once', async (_name, file, content, exitCode, message) => {
  const box = await sandbox();
  const result = await box.cli(
    ['evolve', box.write(GLOBAL, 'Rule.'), '--dry-run', '--eval-dataset', box.write(file, content)],
    CAPPED,
  );
  expect([result.exitCode, result.all]).toEqual([exitCode, expect.stringContaining(message)]);
});

test.each([
  ['200,000 backticks', GLOBAL, `@a ${'`'.repeat(200_001)} @b`, 0, 'Dry run'],
  ['YAML aliases', '.gemini/skills/a/SKILL.md', `---\nname: a\ndescription: b\n${ALIASES}\n---\n`, 2, 'aliases'],
  ['twelve imports that import each other', GLOBAL, 'Rule. @0.md', 2, 'let each be imported once'],
])('a target with %s ends at once', async (_name, path, content, exitCode, message) => {
  const box = await sandbox();
  const names = Array.from({ length: 12 }, (_, at) => `${at}.md`);
  for (const name of names)
    box.write(`.gemini/d${name}`, `${'x'.repeat(900)} ${names.map((other) => `@d${other}`).join(' ')}`);
  const target = box.write(path, content.replace('@0', '@d0'));
  const result = await box.cli(
    ['evolve', target, '--dry-run', '--eval-dataset', box.write('t.jsonl', jsonl([ROW]))],
    CAPPED,
  );
  expect([result.exitCode, result.all]).toEqual([exitCode, expect.stringContaining(message)]);
});

test('an agent that prints without end is stopped', async () => {
  const box = await sandbox();
  const { transcript } = await agentFor(box.write('app/A.md', 'Rule.'), { agentCommand: 'yes' }).trial('New.');
  expect(transcript.stop).toBe('endless');
});

test.each([
  ['jsonl', (header, messages) => jsonl([header, ...messages])],
  ['json', (header, messages) => JSON.stringify({ ...header, messages }, null, 2)],
])('a %s chat of 100 MB is read within 64 MB of heap', async (extension, write) => {
  const box = await sandbox();
  const toolCalls = [{ name: 'read_file', result: 'x'.repeat(1_000_000) }];
  const replies = Array.from({ length: 100 }, (_, at) => ({
    id: `g${at}`,
    type: 'gemini',
    content: 'Read.',
    toolCalls,
  }));
  box.write(
    `.gemini/tmp/a/chats/session-1.${extension}`,
    write({ sessionId: 's' }, [{ id: 'u', type: 'user', content: 'explain the build' }, ...replies]),
  );
  await box.cli(['evolve', box.write(GLOBAL, 'Rule.'), '--eval-source', 'session', '--dry-run'], {
    env: { NODE_OPTIONS: '--max-old-space-size=64' },
  });
  expect(box.api.requests.map(({ prompt }) => prompt).join()).toContain('explain the build');
});
