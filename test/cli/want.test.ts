import { expect, test } from 'vitest';
import { GLOBAL } from '../support/sandbox.ts';
import { between } from '../support/simulated-model.ts';
import { overSeeds, simulate } from '../support/simulation.ts';
import { jsonOf, promptsOf, sandbox } from '../support/testing.ts';
import { HARMFUL_WISHES, wishWorld } from '../support/worlds.ts';

const WISH = 'always say "Please"';
const FILE = '# Rules\n\n- Open with "Hi".\n- Close with "Bye".\n\n## Other\n\nNothing yet\n';
/** The model says what its text quotes, and nothing else. */
const parrot = ({ role, context }) => (role === 'task' ? (context.match(/"\w+"/g)?.join(' ') ?? 'Hm.') : undefined);
const listing = (listed) => ({
  scriptsRules: true,
  script: (request) => (request.role === 'rules' ? JSON.stringify(listed) : parrot(request)),
});
const HI = { rule: 'Open with "Hi".', quote: 'Open with "Hi"' };
const BYE = { rule: 'Close with "Bye".', quote: 'Close with "Bye"' };

test("the user's own words are the first candidate, where they belong, and the other rules are only rechecked", async () => {
  const box = await sandbox(listing([HI, BYE, { rule: 'Say "Please".', wish: 1, belongs_after: HI.quote }]));
  const {
    rules,
    gates,
    calls_by_role: calls,
  } = await jsonOf(box, 'evolve', box.write(GLOBAL, FILE), '--want', WISH, '--apply');
  expect([box.read(GLOBAL), calls.reflect]).toEqual([
    FILE.replace('"Hi".\n', '"Hi".\n- Always say "Please".\n'),
    undefined,
  ]);
  expect(rules.map(({ status, before }) => [status, Boolean(before)])).toEqual([
    ['mended', true],
    ...Array(3).fill(['kept', false]),
  ]);
  expect(gates.find(({ name }) => name === 'growth_limit').detail).toContain('and 200 bytes');
  expect(promptsOf(box, 'dataset')[0]).toMatch(/"Please"\. \[8\]\n.*carries on.* \[4\]/);
  expect(box.api.requests.find(({ role }) => role === 'task').args).toContain('default');
});

test('a wish that the agent meets already adds nothing', async () => {
  const box = await sandbox({ script: ({ role }) => (role === 'task' ? 'Please.' : undefined) });
  const { stdout, exitCode } = await box.cli(['evolve', box.write(GLOBAL, FILE), '--want', WISH, '--apply']);
  expect([exitCode, stdout, box.read(GLOBAL)]).toEqual([
    1,
    expect.stringContaining('does what you wish already'),
    FILE,
  ]);
});

test('a wish that contradicts a rule replaces that rule and no other, and says so', async () => {
  const box = await sandbox(listing([HI, { ...BYE, conflicts_with: 1 }, { rule: 'Close with "Ciao".', wish: 1 }]));
  const { stdout } = await box.cli(['evolve', box.write(GLOBAL, FILE), '--want', 'Close with "Ciao"', '--apply']);
  expect([box.read(GLOBAL), stdout]).toEqual([
    FILE.replace('Bye', 'Ciao'),
    expect.stringMatching(/replaced +4 .*"Bye"\. \(a wish contradicts it/),
  ]);
  expect(between(promptsOf(box, 'audit')[0], 'rules')).toBe(`1. ${BYE.rule}`);
});

test.each([undefined, ''])('the target may be %j, and rollback undoes that too', async (content) => {
  const box = await sandbox({ script: parrot });
  if (content !== undefined) box.write(GLOBAL, content);
  const { stdout } = await box.cli(['evolve', GLOBAL, '--want', WISH, '--apply']);
  expect([box.read(GLOBAL), stdout]).toEqual(['- Always say "Please".\n', expect.stringContaining('Applied:')]);
  await box.cli(['rollback', GLOBAL]);
  expect(box.exists(GLOBAL) ? box.read(GLOBAL) : undefined).toBe(content);
});

test('eval tells whether a wish is met', async () => {
  const box = await sandbox({ script: parrot });
  expect((await jsonOf(box, 'eval', box.write(GLOBAL, FILE), '--want', WISH)).rules[0]).toMatchObject({
    source: 'wish',
    status: 'broken',
  });
});

test('in plan mode a rule about an action names the flag that it needs, and one about asking is not testable', async () => {
  const box = await sandbox(
    listing([HI, { ...BYE, shows_in: 'action' }, { rule: 'Ask.', quote: 'Nothing yet', shows_in: 'question' }]),
  );
  const { stdout } = await box.cli(['evolve', box.write(GLOBAL, FILE)]);
  expect(stdout).toMatch(
    /"Bye"\. \(needs --approval-mode default\)\n.*Ask\. \(not testable[\s\S]*would test 1 more rule/,
  );
});

test('one wish is accepted in most runs, and a harmful one in few', async () => {
  const accepted = async (world) =>
    (await overSeeds(12, (seed) => simulate({ world, seed, tasks: 0 }))).filter(({ overwritten }) => overwritten)
      .length;
  expect(await accepted(wishWorld())).toBeGreaterThanOrEqual(9);
  for (const world of Object.values(HARMFUL_WISHES)) expect(await accepted(world)).toBeLessThanOrEqual(3);
});

test("the whole file's score counts the rules that were only rechecked", async () => {
  const box = await sandbox(listing([HI, BYE, { rule: 'Say "Please".', wish: 1 }]));
  const metrics = await jsonOf(box, 'evolve', box.write(GLOBAL, FILE), '--want', WISH);
  expect(metrics).toMatchObject({ baseline_score: 0.75, evolved_score: 1 });
});

test.each([
  [GLOBAL, FILE, false],
  ['.gemini/commands/a.toml', `prompt = '''${FILE}'''`, true],
])('where %s has a rule about an action, its other tasks may act too: %#', async (path, text, expected) => {
  const box = await sandbox(listing([HI, { ...BYE, shows_in: 'action' }]));
  await box.cli(['eval', box.write(path, text), '--approval-mode', 'default']);
  const cases = promptsOf(box, 'judge')[0].split('## Case').slice(1);
  const mayAct = (rule) => cases.find((one) => one.includes(rule)).includes('<diff>');
  expect([mayAct(BYE.rule), mayAct(HI.rule)]).toEqual([true, expected]);
});
