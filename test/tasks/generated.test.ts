import { describe, expect, test } from 'vitest';
import { loadTarget } from '../../src/targets/load.ts';
import { mineSessions } from '../../src/tasks/sessions.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { sandbox } from '../support/testing.ts';
import { WORLDS } from '../support/worlds.ts';

const savedRows = (box) =>
  box
    .read(`output/global/${box.list('output/global').at(-1)}/dataset.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a generated row keeps only what a model may set, and only if it tests a listed rule', async () => {
  const rows = [
    { task_input: 'Add a package.', rule: 'use PNPM', checks: ['command: make'], must_pass: true, source: 'golden' },
    { task_input: 'Sneak.', rule: 1, files: { '.gemini/settings.json': '{}' } },
    { task_input: 'Other.', rule: 'Some other rule.' },
  ];
  const box = await sandbox({ script: () => JSON.stringify(rows) });
  await box.cli(['evolve', box.write(GLOBAL, 'Use pnpm.'), '--dry-run', '--allow-edits']);
  expect(savedRows(box)).toEqual([
    { task_input: 'Add a package.', rule: ['Use pnpm.'], source: 'synthetic', split: 'train', format_version: 2 },
  ]);
});

test('every rule gets its share of each set, and the saved set comes back with the same split', async () => {
  const box = await sandbox();
  const target = box.write(GLOBAL, WORLDS.sparse.baseline);
  expect((await box.cli(['evolve', target, '--dry-run'])).stdout).toContain('train=24 val=12 holdout=12');
  expect(new Set(savedRows(box).map(({ rule, split }) => `${rule} ${split}`)).size).toBe(36);
  expect(box.api.requests).toHaveLength(2);

  await box.cli(['evolve', target, '--dry-run', '--dataset-size', 10]);
  const again = await box.cli([
    'evolve',
    target,
    '--dry-run',
    '--eval-dataset',
    box.write('mine.jsonl', jsonl(savedRows(box))),
  ]);
  expect([again.stdout, box.api.requests.length]).toEqual([expect.stringContaining('train=5 val=2 holdout=3'), 4]);
});

describe('sessions', () => {
  const KEY = `AIza${'x1'.repeat(18)}`;
  let minute = 10;
  function chat(box, texts, { slug = 'app', kind = 'main', old = false, skill = undefined } = {}) {
    const messages = texts.flatMap((text, at) => [
      { id: `u${at}`, type: 'user', content: [{ text }] },
      {
        id: `g${at}`,
        type: 'gemini',
        content: 'Sure.',
        toolCalls: skill && [{ name: 'activate_skill', args: { name: skill } }],
      },
    ]);
    const header = { sessionId: 's', kind };
    box.write(`.gemini/tmp/${slug}/.project_root`, box.path(slug));
    box.write(
      `.gemini/tmp/${slug}/chats/session-2027-01-01T10-${minute++}-abc.json${old ? '' : 'l'}`,
      old ? JSON.stringify({ ...header, messages }, null, 2) : jsonl([header, ...messages]),
    );
  }

  test("give the user's own opening requests, newest first, and no secret reaches a call or a file", async () => {
    const box = await sandbox();
    chat(box, ['write a test for the parser', 'no, use vitest'], { old: true });
    chat(box, ['explain the build', `the key is ${KEY}`], { slug: 'other' });
    for (const text of [
      'Explain the build!',
      `deploy with ${KEY}`,
      'yes, go on',
      'gemini-evolve role: judge\n\nGrade',
      '/help',
    ])
      chat(box, [text], { slug: text === '/help' ? 'other' : 'app' });
    chat(box, ['look at the files'], { kind: 'subagent' });
    box.write('.gemini/tmp/app/chats/session-broken.jsonl', '{"sessionId": "s"}\n{oops\n{}\n');
    chat(box, ['rename this module', `use ${KEY}`]);

    const { stderr } = await box.cli(['evolve', box.write(GLOBAL, 'Rule.'), '--eval-source', 'session', '--dry-run']);
    expect(stderr).toMatch(/Dropped 2 messages[\s\S]*Skipped 1 damaged/);
    const [{ prompt, role }, ...others] = box.api.requests;
    expect([role, others[0].role]).toEqual(['rubric', 'rules']);
    expect([...prompt.matchAll(/<request>\n(.*)/g)].map(([, text]) => text)).toEqual([
      'rename this module',
      'Explain the build!',
      'write a test for the parser',
    ]);
    expect(savedRows(box)).toContainEqual(
      expect.objectContaining({ expected_behavior: 'no, use vitest', source: 'session' }),
    );
    expect(prompt + box.read(`output/global/${box.list('output/global').at(-1)}/journal.jsonl`)).not.toContain(KEY);
  });

  test('are those of the project, the command or the skill', async () => {
    const box = await sandbox();
    chat(box, ['fix the app']);
    chat(box, ['/commit be brief'], { slug: 'other' });
    chat(box, ['open a pull request'], { slug: 'other', skill: 'pr' });
    const mined = async (name, text) =>
      (await mineSessions(loadTarget(box.write(name, text)), 10)).requests.map(({ request }) => request);
    expect(await mined('app/GEMINI.md', 'Rule.')).toEqual(['fix the app']);
    expect(await mined('.gemini/commands/commit.toml', 'prompt = "x"')).toEqual(['/commit be brief']);
    expect(await mined('.gemini/skills/pr/SKILL.md', '---\nname: pr\ndescription: x\n---\n')).toEqual([
      'open a pull request',
    ]);
  });

  test('that are empty are an error, not a fall-back to synthetic tasks', async () => {
    const box = await sandbox();
    const { exitCode, stderr } = await box.cli(['evolve', box.write(GLOBAL, 'Rule.'), '--eval-source', 'session']);
    expect([exitCode, box.api.requests.length]).toEqual([2, 0]);
    expect(stderr).toContain('No past request');
  });
});
