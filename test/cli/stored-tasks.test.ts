import { expect, test } from 'vitest';
import { mean } from '../../src/core/lists.ts';
import { markedIfSeen, rememberSeen } from '../../src/jobs/prepare/seen-tasks.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { seenTasks, splitTasks } from '../../src/tasks/split.ts';
import { fc, forAll } from '../support/property.ts';
import { GLOBAL, jsonl } from '../support/sandbox.ts';
import { BASELINE, doneRows, EVOLVED, learner } from '../support/scripts.ts';
import { easyWin, jsonOf, promptsOf, sandbox, task } from '../support/testing.ts';
import { sparseWorld, WORLDS } from '../support/worlds.ts';

const STORED = '.gemini/evolve/GEMINI.md.jsonl';

test("a project's stored tasks are used with no flag, and the plan says so", async () => {
  const box = await sandbox({ script: learner() });
  box.repo('app', { 'GEMINI.md': BASELINE, [STORED]: jsonl(doneRows()) });
  const { stderr } = await box.cli(['evolve', '--apply'], { cwd: 'app' });
  expect(stderr).toContain(`12 tasks stored in ${box.path(`app/${STORED}`)}`);
  expect(box.read('app/GEMINI.md')).toBe(EVOLVED);
});

test("a stored command check is a stranger's, and runs only from a file that the user names", async () => {
  const box = await sandbox({ script: learner() });
  const rows = [{ task_input: 'Go.', checks: [{ type: 'command', value: `touch ${box.path('ran')}` }] }];
  box.repo('app', { 'GEMINI.md': BASELINE, [STORED]: jsonl(rows) });
  const run = (...flags) => box.cli(['eval', '--allow-edits', ...flags], { cwd: 'app' });
  expect((await run()).stderr).toContain('--eval-dataset');
  expect(box.exists('ran')).toBe(false);
  await run('--eval-dataset', STORED);
  expect(box.exists('ran')).toBe(true);
});

test('--save-tasks stores the generated tasks, and the next run writes none', async () => {
  const box = await sandbox({ world: WORLDS.sparse });
  box.write(GLOBAL, WORLDS.sparse.baseline);
  await box.cli(['eval', '--save-tasks']);
  const [saved, written] = [box.read(STORED), promptsOf(box, 'dataset').length];
  expect([saved.trim().split('\n').length, written > 0]).toEqual([48, true]);
  expect((await box.cli(['eval', '--save-tasks'])).stderr).toContain('Added 0 tasks');
  expect([box.read(STORED), promptsOf(box, 'dataset').length]).toEqual([saved, written]);
});

test('a pull request is checked on the tasks of the revision that it is compared with', async () => {
  const box = await sandbox({ script: learner() });
  box.repo('app', { 'GEMINI.md': EVOLVED, [STORED]: jsonl(doneRows()) });
  box.write('app/GEMINI.md', BASELINE);
  box.write(`app/${STORED}`, jsonl([{ task_input: 'Easy?', checks: ['contains: Here'] }]));
  const { exitCode } = await box.cli(['eval', '--against', 'git:HEAD'], { cwd: 'app' });
  expect(exitCode).toBe(1);
  expect(promptsOf(box, 'task').join()).toSatisfy((asked) => asked.includes('Question 0?') && !asked.includes('Easy?'));
});

test('adding rows never moves a task that a search has seen into the holdout', async () => {
  const box = await sandbox();
  await forAll(fc.nat(), async (seed) => {
    const target = loadTarget(box.write(`${seed}/GEMINI.md`, BASELINE));
    const tasks = Array.from({ length: 50 }, (_, at) => task({ task_input: `Task ${seed} ${at}` }));
    const seen = seenTasks(splitTasks(tasks.slice(0, 40)));
    rememberSeen(target, seen);
    const { holdout } = splitTasks(markedIfSeen(target, tasks));
    expect(holdout.length).toBeGreaterThan(9);
    expect(holdout.filter(({ key }) => seen.some((one) => one.key === key))).toEqual([]);
  });
});

test('evolve after eval does not pay for the survey again, unless the file has changed', async () => {
  const box = await easyWin();
  const evolve = () => jsonOf(box, 'evolve', box.target, '--eval-dataset', box.tasks, '--seed', 1);
  const evaluate = () => box.cli(['eval', box.target, '--eval-dataset', box.tasks]);
  const alone = await evolve();
  await evaluate();
  const after = await evolve();
  expect(after.verdict).toBe('accepted');
  expect(after.calls_by_role.trial).toBe(alone.calls_by_role.trial - 3);
  expect(after.calls_by_role.holdout).toBe(alone.calls_by_role.holdout);

  await evaluate();
  box.write(GLOBAL, `${BASELINE}- Be kind.\n`);
  expect((await evolve()).calls_by_role.trial).toBeGreaterThanOrEqual(alone.calls_by_role.trial);
});

test('evolve reuses the survey of an eval that stored its tasks', async () => {
  const box = await sandbox({ world: sparseWorld({ rules: 4, broken: 0, coinTosses: 0 }) });
  const target = box.write(GLOBAL, box.api.model.world.baseline);
  expect((await jsonOf(box, 'eval', target, '--save-tasks')).calls_by_role.trial).toBeGreaterThan(7);
  const { verdict, calls_by_role } = await jsonOf(box, 'evolve', target);
  expect([verdict, calls_by_role.trial ?? 0]).toEqual(['unchanged', 0]);
});

test("a dry run stores the user's rows, with no call", async () => {
  const box = await easyWin();
  const { stderr } = await box.evolve(['--dry-run', '--save-tasks']);
  expect([stderr, box.api.requests]).toEqual([expect.stringContaining('Added 12 tasks'), []]);
  expect(box.read(STORED)).toContain('Question 11?');
});

test("an ended run can still store its tasks, without the proof's surplus, and they score by rule", async () => {
  const world = sparseWorld({ rules: 4, broken: 1, coinTosses: 0 });
  const box = await sandbox({ world });
  const target = box.write(GLOBAL, world.baseline);
  const { output_dir: folder } = await jsonOf(box, 'evolve', target, '--seed', 1);
  await box.cli(['evolve', target, '--resume', '--save-tasks']);
  const rowsIn = (path) => box.read(path).trim().split('\n').length;
  expect([rowsIn(`${folder}/dataset.jsonl`) > 50, rowsIn(STORED)]).toEqual([true, 18]);
  const { score, rules } = await jsonOf(box, 'eval', target);
  expect(score).toBeCloseTo(mean(rules.map(({ after }) => after.kept / after.total)));
});
