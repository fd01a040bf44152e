import { expect, test } from 'vitest';
import { API_ERRORS } from '../support/loopback.ts';
import { jsonl } from '../support/sandbox.ts';
import { BASELINE, doneRows, EVOLVED } from '../support/scripts.ts';
import { easyWin } from '../support/testing.ts';

/** A project whose last commit has the rule that its working copy has lost. */
async function regressed(settings) {
  const box = await easyWin(settings);
  box.write('tasks.jsonl', jsonl(doneRows(4)));
  box.repo('app', { 'GEMINI.md': EVOLVED });
  box.write('app/GEMINI.md', BASELINE);
  return Object.assign(box, {
    eval: (...flags) => box.cli(['eval', 'app/GEMINI.md', '--eval-dataset', box.tasks, ...flags]),
  });
}

test('alone, it lists failures with feedback, and only --min-score fails it', async () => {
  const box = await regressed();
  expect(await box.eval()).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/4 of 4 tasks failed:\n- Question 0\?\n +Failed: the answer should contain "DONE"/),
  });
  expect(await box.eval('--min-score', 80)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('FAIL min_score'),
  });
  expect(box.read('app/GEMINI.md')).toBe(BASELINE);
});

test('against a commit, a file or nothing, it says worse, better or no clear difference', async () => {
  const box = await regressed();
  const verdictOf = async (against) => {
    const { stdout, exitCode } = await box.eval('--against', against, '--json');
    const { verdict, calls, tokens_per_task: tokens } = JSON.parse(stdout);
    return [verdict, exitCode, calls, Math.sign(tokens.evolved - tokens.baseline)];
  };
  expect(await verdictOf('git:HEAD')).toEqual(['worse', 1, 21, -1]);
  box.write('app/GEMINI.md', EVOLVED);
  expect(await verdictOf('none')).toEqual(['better', 0, 9, 1]);
  expect(await verdictOf(box.write('same.md', EVOLVED))).toEqual(['no clear difference', 0, 0, 0]);
  expect(await box.eval('--against', 'git:nope')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no such commit'),
  });
});

test('a skill that activates but changes no answer is no better than none', async () => {
  const box = await easyWin({ script: () => 'DONE' });
  box.write(
    'tasks.jsonl',
    jsonl(doneRows(4).map((row, at) => ({ ...row, task_input: `Use the skill, ${at}`, should_activate: true }))),
  );
  const skill = box.write('.gemini/skills/a/SKILL.md', '---\nname: a\ndescription: Helps.\n---\nBody.');
  const { stdout } = await box.cli(['eval', skill, '--eval-dataset', box.tasks, '--against', 'none', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'no clear difference', baseline_score: 1, evolved_score: 1 });
});

test('one must_pass row made worse fails it without a significant regression', async () => {
  const box = await regressed();
  box.write(
    'tasks.jsonl',
    jsonl(doneRows(4).map((row, at) => (at ? { ...row, checks: ['contains: Here'] } : { ...row, must_pass: true }))),
  );
  expect(await box.eval('--against', 'git:HEAD')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/PASS no_regression.*\n.*\nFAIL must_pass/),
  });
});

test('--repeat marks flaky tasks', async () => {
  let turn = 0;
  const box = await regressed({ script: ({ prompt }) => (prompt.includes('2') && turn++ === 0 ? 'No.' : 'DONE') });
  expect((await box.eval('--repeat', 3)).stdout).toMatch(
    /1 of 4 tasks failed:\n- Question 2\? \(flaky: passed 2 of 3\)/,
  );
});

test('what cannot be measured is exit 3, and can be resumed', async () => {
  const box = await regressed({ script: () => API_ERRORS.dailyQuota });
  expect((await box.eval()).exitCode).toBe(3);
  box.api.script = () => 'DONE';
  expect((await box.cli(['eval', 'app/GEMINI.md', '--resume'])).stdout).toContain('scores 100.0');
});

test("in Markdown and on the terminal a model's text stays text and mentions no one", async () => {
  const feedback = 'Ask @octocat `x`\n<img src=x> \x1b[2J';
  const box = await regressed({
    script: ({ role }) =>
      role === 'judge' ? JSON.stringify([{ case: 1, feedback, correctness: 0, procedure: 0, conciseness: 0 }]) : 'Hi.',
  });
  box.write('tasks.jsonl', jsonl([{ task_input: 'Greet.', expected_behavior: 'Greets.' }]));
  const { stdout } = await box.eval('--markdown', 'out/summary.md');
  const markdown = box.read('out/summary.md');
  expect(markdown).toContain('<img src=x>');
  expect(markdown.replace(/`[^`\n]*`/g, '')).not.toMatch(/[<`@]/);
  expect(markdown).not.toContain('@octocat');
  expect(stdout).not.toContain('\x1b');
  expect(await box.eval('--markdown', 'app/GEMINI.md')).toMatchObject({ exitCode: 2 });
});
