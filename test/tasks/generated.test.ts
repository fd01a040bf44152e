import { describe, expect, test } from 'vitest';
import { loadTarget } from '../../src/targets/load.ts';
import { mineSessions } from '../../src/tasks/sessions.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { sandbox } from '../support/testing.ts';

const savedRows = (box) =>
  box
    .read(`output/global/${box.list('output/global').at(-1)}/dataset.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a generated row keeps only checks that are stated, fair and harmless', async () => {
  const checks = [
    'contains: pnpm add',
    'not-contains: npm add',
    'max-words: 80',
    'max-words: 50',
    'contains: Summary',
    'command: make',
    'regex: (',
    'regex: ^.{0,72}$',
    'odd: x',
  ];
  const rows = [
    { task_input: 'Add a package.', checks, must_pass: true, source: 'golden' },
    { task_input: 'Sneak.', expected_behavior: 'x', files: { '.gemini/settings.json': '{}' } },
  ];
  const box = await sandbox({ script: () => JSON.stringify(rows) });
  await box.cli([
    'evolve',
    box.write(GLOBAL, 'Use pnpm. At most 80 words.'),
    '--dry-run',
    '--allow-edits',
    '--dataset-size',
    2,
  ]);
  expect(savedRows(box)).toEqual([
    {
      task_input: 'Add a package.',
      checks: [
        { type: 'contains', value: 'pnpm add' },
        { type: 'max-words', value: '80' },
      ],
      source: 'synthetic',
      split: 'train',
      format_version: 2,
    },
  ]);
});

test('a synthetic set takes one call, more only to top up, and comes back as golden with the same split', async () => {
  const box = await sandbox();
  const target = box.write(GLOBAL, 'Use pnpm.');
  expect((await box.cli(['evolve', target, '--dry-run'])).stdout).toContain('train=16 val=8 holdout=8');
  expect(box.api.requests).toHaveLength(1);

  box.api.script = () => (box.api.requests.length === 2 ? '[{"task_input": "Cut o' : undefined);
  await box.cli(['evolve', target, '--dry-run', '--dataset-size', 10]);
  const again = await box.cli([
    'evolve',
    target,
    '--dry-run',
    '--eval-dataset',
    box.write('mine.jsonl', jsonl(savedRows(box))),
  ]);
  expect(again.stdout).toContain('train=5 val=2 holdout=3');
  expect(box.api.requests).toHaveLength(3);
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
    expect([role, others]).toEqual(['rubric', []]);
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
