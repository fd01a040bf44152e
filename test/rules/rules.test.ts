import { describe, expect, test } from 'vitest';
import { ACTIVATION, ruleMeant } from '../../src/core/rule.ts';
import { readFindings } from '../../src/grading/rule-judge.ts';
import { expectationsIn, withRules } from '../../src/rules/expectations.ts';
import { listRules } from '../../src/rules/list.ts';
import { pickTasks, taskPool } from '../../src/rules/pick.ts';
import { fc, forAll } from '../support/property.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { BASELINE, doneRows, RULE } from '../support/scripts.ts';
import { easyWin, jsonOf, promptsOf, sandbox, task } from '../support/testing.ts';

const TEXT = '# Mine\n\nUse **uv**,\nnever pip.\n\n- Answer in French.\n';
const ask = (reply) => async (_role, _prompt, read) => read(JSON.stringify(reply));

describe('listing', () => {
  test('ties each rule to its lines, also in an import, and drops one that was made up', async () => {
    const reply = [
      { rule: 'Use uv.', quote: 'use uv, never pip' },
      { rule: 'French.', quote: 'Always answer in French' },
      { rule: 'Tabs.', quote: 'Indent with tabs', shows_in: 'action' },
      { rule: 'Smile.', quote: 'Smile a lot' },
    ];
    const texts = [{ text: TEXT }, { importPath: '/style.md', text: '\nIndent with tabs.' }];
    const { rules } = await listRules(ask(reply), { about: '', texts, expectations: [] });
    expect(rules.map(({ passage, showsIn }) => [passage, showsIn])).toEqual([
      [{ first: 3, last: 4 }, 'reply'],
      [{ first: 6, last: 6 }, 'reply'],
      [{ importPath: '/style.md', first: 2, last: 2 }, 'action'],
    ]);
  });

  test("groups rows by what they expect, keeps a row's own words, and loses no expectation", async () => {
    const rows = [
      { checks: ['contains: uv add'] },
      { checks: ['contains: uv sync'] },
      { rule: 'Parle français' },
      { checks: ['max-words: 9'] },
    ].map(task);
    const reply = [
      { rule: 'Use uv.', quote: 'never pip', expectations: [1, 2] },
      { rule: 'French.', quote: 'Answer in French', expectations: [3] },
    ];
    const { rules, ruleOf } = await listRules(ask(reply), {
      about: '',
      texts: [{ text: TEXT }],
      expectations: expectationsIn(rows, {}),
    });
    expect(rows.flatMap((row) => withRules(row, ruleOf, {}).rules)).toEqual([
      'Use uv.',
      'Use uv.',
      'Parle français',
      'The answer should have at most 9 words.',
    ]);
    expect(rules.map(({ passage }) => passage?.first)).toEqual([4, 6, undefined]);
  });
});

test('every rule of every case needs its verdict, in any spelling', () => {
  const reply = JSON.stringify({
    results: [
      { case: 1, rule: 1, verdict: 'Not applicable' },
      { case: '1', rule: 2, verdict: 'BROKEN', reason: 'pip' },
    ],
  });
  expect([...readFindings(reply, [['a', 'b']])[0].byRule]).toEqual([
    ['b', { score: 0, passed: false, feedback: 'pip' }],
  ]);
  expect([readFindings(reply, [['a', 'b', 'c']]), readFindings(reply, [['a', 'b'], ['a']])]).toEqual([
    undefined,
    undefined,
  ]);
});

test('picking gives every rule what it needs, and repeats a task only when the others are used', () =>
  forAll(fc.array(fc.subarray(['a', 'b', 'c'], { minLength: 1 }), { minLength: 1 }), fc.nat(6), async (lists, need) => {
    const tasks = lists.map((rules, key) => ({ key, rules }));
    const picked = pickTasks(new Map([['a', need]]), taskPool(tasks), []);
    const own = tasks.filter(({ rules }) => rules.includes('a'));
    expect([picked.length, new Set(picked).size]).toEqual([own.length && need, Math.min(need, own.length)]);
  }));

describe('through the command', () => {
  const FILE = '# Rules\n\n- Open with "Hi".\n- Close with "Bye".\n';

  test('a sound file is unchanged, with the table and no gate line', async () => {
    const box = await sandbox({ script: ({ role }) => (role === 'task' ? 'Hi. Bye.' : undefined) });
    const { stdout, exitCode } = await box.cli(['evolve', box.write(GLOBAL, FILE), '--apply']);
    expect(stdout).toMatch(
      /kept +3 +\d of \d +Open with "Hi"[\s\S]*Verdict: unchanged\. None of 2 tested rules is broken, in 5 trials/,
    );
    expect([exitCode, /PASS|FAIL/.test(stdout), box.api.requests.length]).toEqual([1, false, 9]);
  });

  test('a broken rule comes first with a failing task and answer, in the terminal, Markdown and JSON', async () => {
    const box = await sandbox({ script: ({ role }) => (role === 'task' ? 'Hi there.' : undefined) });
    const { stdout } = await box.cli(['eval', box.write(GLOBAL, FILE), '--markdown', 'out.md']);
    expect(stdout).toMatch(
      /Rule\nbroken +4 +0 of 3 +Close with "Bye"\.\n +Task: +Ticket.*\n +Answer: +Hi there\.\n +Why: +It leaves out "Bye"\.\nkept/,
    );
    expect(box.read('out.md')).toMatch(/\| broken \| `4` \| 0 of 3 \|[\s\S]*Answer: `Hi there\.`/);
    expect((await jsonOf(box, 'eval', GLOBAL, '--resume')).rules[0]).toMatchObject({
      status: 'broken',
      line: 4,
      after: { kept: 0, total: 3 },
    });
  });

  test("an unfair task, or a file that is wrong, is dropped and told, on the original's answer", async () => {
    const verdicts = (prompt) =>
      prompt
        .split('## Case ')
        .slice(1)
        .map((part, at) => ({
          case: at + 1,
          reason: 'No such path.',
          verdict: part.includes('1. Close') ? 'file_wrong' : 'kept',
        }));
    const box = await sandbox({
      script: ({ role, prompt }) => (role === 'judge' ? JSON.stringify(verdicts(prompt)) : undefined),
    });
    const { stdout } = await box.cli(['evolve', box.write(GLOBAL, FILE)]);
    expect(stdout).toMatch(
      /The file may be wrong about the project: No such path[\s\S]*not tested +4 .*Close with[\s\S]*unchanged/,
    );
  });

  test('the judge never sees the rewrite, and no holdout row reaches the rules or the search', async () => {
    const box = await easyWin();
    const held = { task_input: 'The held one', rule: 'Say "DONE".', split: 'holdout' };
    box.write('tasks.jsonl', jsonl([...doneRows(6).map(({ task_input }) => ({ task_input, rule: held.rule })), held]));
    expect((await box.evolve()).stdout).toContain('Verdict: accepted');
    expect(promptsOf(box, 'judge').concat(promptsOf(box, 'dataset')).join()).not.toContain(RULE);
    expect(promptsOf(box, 'rules').concat(promptsOf(box, 'reflect')).join()).not.toContain('The held one');
    expect(promptsOf(box, 'judge').join()).toContain('The held one');
  });

  test('a generated check alone never passes a rule', async () => {
    const box = await sandbox({ script: ({ role }) => (role === 'task' ? 'pip, uv or Poetry' : undefined) });
    const rows = [{ task_input: 'Install it.', rule: 'Say "uv add".', checks: ['contains: uv'], source: 'synthetic' }];
    expect(
      (await jsonOf(box, 'eval', box.write(GLOBAL, BASELINE), '--eval-dataset', box.write('t.jsonl', jsonl(rows))))
        .score,
    ).toBe(0);
  });

  test('the task writer sees code, but nothing that .geminiignore names or that holds a secret', async () => {
    const box = await sandbox();
    const files = {
      'src/a.ts': 'SHOWN',
      'src/key.ts': `WITH-KEY AIza${'x1'.repeat(18)}`,
      'private/b.ts': 'IGNORED',
      '.geminiignore': 'private/',
    };
    await box.cli(['evolve', `${box.repo('app', { 'GEMINI.md': FILE, ...files })}/GEMINI.md`, '--dry-run']);
    expect(promptsOf(box, 'dataset')).toEqual([expect.stringContaining('SHOWN')]);
    expect(promptsOf(box, 'dataset')[0]).not.toMatch(/WITH-KEY|IGNORED|private/);
  });

  test('a broken rule in an import is named with its file, and the target is left alone', async () => {
    const box = await sandbox({ script: ({ role }) => (role === 'task' ? 'Hi.' : undefined) });
    box.write('.gemini/style.md', '- Close with "Bye".');
    const { stdout } = await box.cli(['evolve', box.write(GLOBAL, '- Open with "Hi".\n@style.md\n')]);
    expect([stdout, promptsOf(box, 'reflect')]).toEqual([
      expect.stringMatching(/broken +style\.md:1[\s\S]*evolve .*style\.md/),
      [],
    ]);
  });

  test("a skill's activation is a rule of its own, and its body is not blamed for it", async () => {
    const box = await sandbox();
    box.api.model.wantsSkill = () => false;
    const { rules } = await jsonOf(
      box,
      'eval',
      box.write('.gemini/skills/a/SKILL.md', `---\nname: a\ndescription: narrow\n---\n- Close with "Bye".\n`),
    );
    expect(rules.map(({ status, rule, line }) => [status, rule, line])).toEqual([
      ['broken', ACTIVATION.on, 3],
      ['kept', ACTIVATION.off, 3],
      ['not tested', 'Close with "Bye".', 5],
    ]);
  });

  describe('eval --against', () => {
    /** The model does what its text says, and nothing else. */
    const script = ({ role, context }) => (role === 'task' ? (context.match(/"\w+"/g)?.join(' ') ?? 'Hm.') : undefined);
    async function edited(before, after, settings = {}) {
      const box = await sandbox({ script, ...settings });
      box.repo('app', before);
      for (const [name, text] of Object.entries(after)) box.write(`app/${name}`, text);
      return jsonOf(box, 'eval', 'app/GEMINI.md', '--against', 'git:HEAD');
    }

    test('an added rule shows as better', async () => {
      expect((await edited({ 'GEMINI.md': FILE }, { 'GEMINI.md': `${FILE}- Say "Please".\n` })).verdict).toBe('better');
    });

    test('a rule deleted from an import fails', async () => {
      const { verdict, summary, rules } = await edited(
        { 'GEMINI.md': `${FILE}@a.md\n`, 'a.md': '- Say "Please".' },
        { 'a.md': '' },
      );
      expect([verdict, summary, rules[0]]).toMatchObject([
        'worse',
        expect.stringContaining('worse, because 1 rule broke'),
        { rule: 'Say "Please".', status: 'newly broken', edit: 'removed' },
      ]);
    });

    test('a replaced rule is listed as such, and is no loss', async () => {
      const listed = [
        { rule: 'Say "new".', quote: 'Say "new".' },
        { rule: 'Say "old".', quote: 'Say "old".', replaced: true },
      ];
      const settings = {
        scriptsRules: true,
        script: (request) => (request.role === 'rules' ? JSON.stringify(listed) : script(request)),
      };
      const { verdict, rules } = await edited({ 'GEMINI.md': 'Say "old".' }, { 'GEMINI.md': 'Say "new".' }, settings);
      expect([verdict, rules.map(({ status }) => status)]).toEqual(['better', ['kept', 'replaced']]);
    });

    test('two identical files cost no call', async () => {
      expect(await edited({ 'GEMINI.md': FILE }, {})).toMatchObject({ verdict: 'no clear difference', calls: 0 });
    });

    test('against none, it shows which rules the model keeps without the file', async () => {
      const box = await sandbox({ script: (request) => script(request)?.concat(' Hi') });
      const { rules } = await jsonOf(box, 'eval', box.write(GLOBAL, FILE), '--against', 'none');
      expect(rules.map(({ note }) => note)).toEqual(['kept without the file too', undefined]);
    });
  });
});

test('a model may name a rule by its opening words, if no other rule opens so', () => {
  const rules = [
    'Write commit messages in my style: the ticket first, in square brackets, then a short subject, and never any body.',
    'Write tests with vitest, in one flat file for each module, beside the module itself, and with no mocks.',
    'Write tests with vitest only when I ask for them, and never for scripts, migrations or generated code.',
  ];
  const named = ['Write commit messages in my style.', 'Write tests with vitest', 'Write commit'];
  expect(named.map((words) => ruleMeant(words, rules))).toEqual([rules[0], undefined, undefined]);
});
