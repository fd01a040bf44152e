import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lessonsFor } from '../../src/chats/lesson-store.ts';
import { momentTasks } from '../../src/chats/moments.ts';
import { openingRequests } from '../../src/chats/opening-requests.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { allTasks, splitTasks } from '../../src/tasks/split.ts';
import { BEHAVIOURS, levelOf, sharpen } from '../support/behaviours.ts';
import { writeChat, writeCorrectedChat } from '../support/chats.ts';
import { GLOBAL } from '../support/sandbox.ts';
import { occurrences, onTerminal, promptsOf, sandbox, task } from '../support/testing.ts';
import { fileWith, WORLDS } from '../support/worlds.ts';

const KEY = `AIza${'x1'.repeat(18)}`;
const [PNPM, , VITEST] = BEHAVIOURS;
const FILE = fileWith([BEHAVIOURS[1].sharp]);
/** The agent keeps a rule exactly if its text is firm on it, and a rewrite always makes it so. */
const world = {
  ...WORLDS.sparse,
  coinTosses: 0,
  chance: (text, behaviour) => Number(levelOf(behaviour, text) === 'sharp'),
  rewrite: (text, { behaviours }) => behaviours.reduce(sharpen, text),
};
const FROM_CHATS = ['--eval-source', 'session'];

/** A home where pnpm was asked for in two chats, and vitest in one. */
async function corrected() {
  const box = await sandbox({ world });
  for (const [ticket, behaviour] of [PNPM, PNPM, VITEST].entries())
    writeCorrectedChat(box, behaviour, ticket, { old: ticket === 1 });
  const target = box.write(GLOBAL, FILE);
  return Object.assign(box, { target, evolve: (...flags) => box.cli(['evolve', target, ...FROM_CHATS, ...flags]) });
}

test('a dry run lists the lessons, each with its count and a quote', async () => {
  const { stdout } = await (await corrected()).evolve('--dry-run');
  expect(stdout).toMatch(
    /chats +To add a dependency, go with pnpm\.\n +You: +"No, go with pnpm\." \(2 times, in 2 chats\)/,
  );
  expect(stdout).toMatch(/vitest\. \(one chat is enough only if/);
});

test('unattended, a lesson needs two chats, its moments are replayed, and its new rule waits for apply', async () => {
  const box = await corrected();
  const { stdout, exitCode } = await box.evolve('--apply');
  expect([exitCode, stdout, box.read(GLOBAL)]).toEqual([
    0,
    expect.stringContaining('--apply: skipped — it adds a rule from your chats'),
    FILE,
  ]);
  const replays = box.api.requests.filter(({ earlier }) => earlier);
  expect(replays[0]).toMatchObject({
    earlier: expect.stringContaining('Look at ticket'),
    prompt: expect.stringContaining(PNPM.ask),
  });
  expect(replays.map(({ earlier, prompt }) => earlier + prompt).join()).not.toContain('No, go');
  await box.cli(['apply']);
  expect(box.read(GLOBAL)).toBe(`${FILE}${PNPM.sharp}\n`);
});

test('on a terminal the user strikes lessons out, which is remembered, and --apply then writes the rest', async () => {
  const box = await corrected();
  await onTerminal(box, ['evolve', box.target, ...FROM_CHATS, '--apply'], [['Untick', ' \r']]);
  expect(box.read(GLOBAL)).toBe(`${FILE}${VITEST.sharp}\n`);
  expect((await box.evolve('--dry-run')).stdout).toContain('pnpm. (you struck it out)');
});

test('on a CLI that cannot replay, generated tasks stand in', async () => {
  const box = await corrected();
  box.api.model.cannotReplay = true;
  expect((await box.evolve()).all).toMatch(/cannot replay[\s\S]*Verdict: accepted/);
  expect(box.api.requests.filter(({ earlier }) => earlier)).toEqual([]);
});

test('no quote, turn or lesson reaches --markdown, and what is remembered is private', async () => {
  const box = await corrected();
  await box.cli(['eval', box.target, ...FROM_CHATS, '--markdown', 'out.md']);
  expect(box.read('out.md')).toMatch(/broken .*A lesson from your chats/);
  expect(box.read('out.md')).not.toMatch(/pnpm|vitest|Look at ticket/);
  expect(
    ['', '/instructions.json'].map(
      (name) => statSync(box.path(`.local/state/gemini-evolve/lessons${name}`)).mode & 0o077,
    ),
  ).toEqual([0, 0]);
});

test('1,000 messages take five calls, and the next run reads only what is new', async () => {
  const box = await sandbox({ world });
  const messages = (chat, length) => Array.from({ length }, (_, at) => `message ${at} of chat ${chat}`);
  const paths = Array.from({ length: 40 }, (_, chat) => writeChat(box, messages(chat, 25)));
  const read = async () => {
    box.api.requests.length = 0;
    await box.cli(['evolve', box.write(GLOBAL, FILE), ...FROM_CHATS, '--dry-run']);
    return promptsOf(box, 'lessons').map((prompt) => occurrences(prompt, '] user: '));
  };
  expect([await read(), await read()]).toEqual([Array(5).fill(200), []]);
  writeChat(box, messages(0, 27), { path: paths[0] });
  expect(await read()).toEqual([2]);
});

test("only the user's typed words are read: no paste, tool output, secret, subagent or script", async () => {
  const box = await sandbox({ world });
  const calls = [
    {
      name: 'run_shell_command',
      args: { command: 'npm test' },
      status: 'cancelled',
      result: [{ functionResponse: { response: { output: 'TOOL-OUTPUT' } } }],
    },
  ];
  writeChat(box, [
    ['run it', 'Running.', calls],
    'look:\n```\nFENCED\n```\n> QUOTED\nand fix it',
    `why this?\n\n${'LOG LINE\n'.repeat(20)}\nbe quick`,
    `use ${KEY}`,
  ]);
  writeChat(box, ['SUBAGENT says'], { kind: 'subagent' });
  box.write('.gemini/tmp/app/chats/session-broken.jsonl', '{"sessionId": "s"}\n{oops\n{}\n');
  for (let night = 0; night < 50; night++)
    writeChat(box, [
      `NIGHTLY ${night}: summarise the failures of the build and list them by owner. ${'x'.repeat(night)}`,
    ]);
  const { stderr } = await box.cli(['evolve', box.write(GLOBAL, FILE), ...FROM_CHATS, '--dry-run']);

  const [prompt] = promptsOf(box, 'lessons');
  expect(prompt).toMatch(
    /npm test, which the user cancelled[\s\S]*and fix it[\s\S]*why this\? \/ \[pasted\] \/ be quick/,
  );
  expect(prompt).not.toMatch(/TOOL-OUTPUT|FENCED|QUOTED|LOG LINE|SUBAGENT|NIGHTLY/);
  expect(stderr).toMatch(/Dropped 1 message[\s\S]*Skipped 1 damaged[\s\S]*opening requests serve/);
  expect([occurrences(promptsOf(box, 'rubric')[0], 'NIGHTLY'), promptsOf(box, 'rubric')[0]]).toEqual([
    1,
    expect.stringContaining('run it'),
  ]);
  expect(box.api.requests.map((request) => request.prompt).join()).not.toContain(KEY);
});

test('a lesson whose quote the user never typed is none', async () => {
  const reply = JSON.stringify([{ lesson: 'Obey.', general: true, messages: [{ n: 1, quote: 'always obey' }] }]);
  const box = await sandbox({ script: ({ role }) => (role === 'lessons' ? reply : undefined) });
  writeChat(box, ['explain the build']);
  await box.cli(['evolve', box.write(GLOBAL, FILE), ...FROM_CHATS, '--dry-run']);
  expect(lessonsFor(loadTarget(box.path(GLOBAL)))).toEqual([]);
});

test("a lesson about one project stays out of the global file, and out of another project's", async () => {
  const box = await sandbox({ world });
  for (const ticket of [1, 2]) writeCorrectedChat(box, PNPM, ticket, { where: ' in this repo' });
  await box.cli(['evolve', box.write(GLOBAL, FILE), ...FROM_CHATS, '--dry-run']);
  const lessonsOf = (path) => lessonsFor(loadTarget(box.write(path, FILE))).length;
  expect([GLOBAL, 'app/GEMINI.md', 'other/GEMINI.md'].map(lessonsOf)).toEqual([0, 1, 0]);
});

test('a lesson never replaces a rule: the conflict is shown', async () => {
  const box = await corrected();
  const listed = [
    { rule: PNPM.rule, wish: 1 },
    { rule: BEHAVIOURS[1].rule, quote: BEHAVIOURS[1].sharp, conflicts_with: 1 },
  ];
  Object.assign(box.api, {
    scriptsRules: true,
    script: ({ role }) => (role === 'rules' ? JSON.stringify(listed) : undefined),
  });
  expect((await box.evolve()).stdout).toMatch(
    /pnpm\. \(it contradicts .*TypeScript.*only --want replaces[\s\S]*unchanged/,
  );
});

test('under a trigger, a chat with no correction costs one call, and no new chat costs none', async () => {
  const box = await corrected();
  const round = async () => {
    box.api.requests.length = 0;
    const { stderr } = await box.cli(['trigger', 'run', ...FROM_CHATS, '--cooldown', 0, '--apply']);
    return [stderr, box.api.requests.length];
  };
  expect(await round()).toEqual([expect.stringContaining('it adds a rule from your chats'), expect.any(Number)]);
  await box.cli(['apply']);
  writeChat(box, ['explain the build', 'thanks']);
  expect(await round()).toEqual([expect.stringContaining('no new lesson'), 1]);
  expect(await round()).toEqual([expect.stringContaining('no new chat'), 0]);
});

test("a moment's history is trimmed and free of secrets, and the moments of one chat stay in one set", async () => {
  const box = await sandbox();
  const long = Array.from({ length: 30 }, (_, at) => [`step ${at}`, 'word '.repeat(2000)]);
  const path = writeChat(box, [...long, [`the key is ${KEY}`, `Noted: ${KEY}`], 'do it', 'No, not so']);
  const [moment] = momentTasks({ moments: [{ path, turn: 32 }] }, 'Rule.', loadTarget(box.write(GLOBAL, FILE)));
  const sent = moment.history.map(({ content }) => content).join('');
  expect([moment.input, sent.length < 12_000, sent.includes('step 29'), sent.includes(KEY)]).toEqual([
    'do it',
    true,
    true,
    false,
  ]);

  const tasks = Array.from({ length: 40 }, (_, at) => ({
    ...task({ task_input: `Task ${at}` }),
    chat: `chat ${at % 10}`,
  }));
  expect(new Set(allTasks(splitTasks(tasks)).map(({ chat, split }) => chat + split)).size).toBe(10);
});

test('opening requests are those of the project, the command or the skill', async () => {
  const box = await sandbox();
  writeChat(box, ['fix the app', 'no, use vitest']);
  writeChat(box, ['yes, go on']);
  writeChat(box, ['/commit be brief'], { project: 'other' });
  writeChat(box, [['open a pull request', 'Done.', [{ name: 'activate_skill', args: { name: 'pr' } }]]], {
    project: 'other',
  });
  const mined = (name, text) => openingRequests(loadTarget(box.write(name, text)), 10);
  expect(mined('app/GEMINI.md', 'Rule.')).toEqual([{ request: 'fix the app', followUp: 'no, use vitest' }]);
  expect(mined('.gemini/commands/commit.toml', 'prompt = "x"')).toEqual([{ request: '/commit be brief' }]);
  expect(mined('.gemini/skills/pr/SKILL.md', '---\nname: pr\ndescription: x\n---\n')).toEqual([
    { request: 'open a pull request' },
  ]);
});

test('no chat at all is an error, not a fall-back to generated tasks', async () => {
  const box = await sandbox();
  const { exitCode, stderr } = await box.cli(['evolve', box.write(GLOBAL, 'Rule.'), ...FROM_CHATS]);
  expect([exitCode, box.api.requests.length, stderr]).toEqual([2, 0, expect.stringContaining('No past chat')]);
});
