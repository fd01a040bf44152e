import { mkdirSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { dump } from 'js-yaml';
import Papa from 'papaparse';
import { toolAccess } from '../../src/agents/agent.ts';
import { Workspace } from '../../src/agents/workspace/workspace.ts';
import { emptyTranscript } from '../../src/core/transcript.ts';
import { resolveOptions } from '../../src/jobs/options.ts';
import { createRun, saveRun } from '../../src/runs/store.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { GLOBAL, jsonl, MAIN, makeSandbox } from '../support/sandbox.ts';
import { doneRows } from '../support/scripts.ts';
import { inScratchHome } from '../support/simulation.ts';
import { goldenRows, WORLDS } from '../support/worlds.ts';
import { costOf, EDIT_CHECK, editAndAnswer, REPORT_USAGE, secondsIn, usageIn } from './costs.ts';
import { figure, medianMilliseconds } from './figures.ts';

export async function run() {
  for (const measure of [startUp, discovery, goldenSets, sessions, pastRuns, ownCost, workspaces])
    await inScratchHome(measure);
  await realCli();
}

/** Files in folders of twenty. */
export function fillWithFiles(folder, count) {
  for (let at = 0; at < count; at++) {
    const parent = `${folder}/src/part${Math.floor(at / 200)}/unit${Math.floor(at / 20)}`;
    if (at % 20 === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(`${parent}/file${at}.ts`, `export const value = ${at};\n`.repeat(40));
  }
}

async function time(box, name, args, atMost = undefined, exitCode = 0) {
  const once = async () => {
    const result = await box.cli(args);
    if (result.exitCode !== exitCode) throw new Error(result.all);
  };
  figure(name, await medianMilliseconds(once), 'ms', { atMost });
}

async function startUp(box) {
  for (const flag of ['--help', '--version']) await time(box, flag, [flag], 100);
}

async function discovery(box) {
  for (let project = 1; project <= 200; project++) {
    box.write(`code/p${project}/GEMINI.md`, WORLDS.reference.baseline);
    fillWithFiles(box.path(`code/p${project}`), 1000);
    if (project === 20) await time(box, 'discover, 20 projects, 20,000 files', ['discover']);
  }
  await time(box, 'discover, 200 projects, 200,000 files', ['discover'], 500);
}

async function goldenSets(box) {
  const dryRun = (name, text) => [
    'evolve',
    box.write(GLOBAL, 'Rule.'),
    '--dry-run',
    '--eval-dataset',
    box.write(name, text),
  ];
  const rows = goldenRows(WORLDS.reference, 10_000);
  const table = rows.map(({ task_input, checks }) => ({
    task_input,
    ...Object.fromEntries(checks.map(({ value }, at) => [`__expected${at + 1}`, `contains: ${value}`])),
  }));
  await time(box, 'dry run, 40 rows of JSONL', dryRun('small.jsonl', jsonl(rows.slice(0, 40))));
  const formats = {
    jsonl: jsonl(rows),
    json: JSON.stringify(rows, null, 2),
    csv: Papa.unparse(table),
    yaml: dump(rows),
  };
  for (const [format, text] of Object.entries(formats))
    await time(box, `dry run, 10,000 rows of ${format}`, dryRun(`large.${format}`, text), 1000);
}

async function sessions(box) {
  const turn = (at) => [
    { id: `u${at}`, type: 'user', content: [{ text: `please tidy module number ${at}` }] },
    { id: `g${at}`, type: 'gemini', content: 'word '.repeat(400) },
  ];
  for (let at = 0; at < 5000; at++)
    box.write(
      `.gemini/tmp/p${at % 50}/chats/session-${at}.jsonl`,
      jsonl([{ sessionId: 's' }, ...[0, 1, 2, 3].flatMap((next) => turn(at + next))]),
    );
  const mine = (target) => ['evolve', target, '--eval-source', 'session', '--dry-run'];
  await time(box, '5,000 sessions, mined for 32 tasks', mine(box.write(GLOBAL, 'Rule.')), 2000);
  const watchFor = async (timeout) =>
    usageIn(await box.cli(['trigger', 'watch'], { timeout, env: { NODE_OPTIONS: REPORT_USAGE } })).ms;
  const [short, long] = [await watchFor(5000), await watchFor(35_000)];
  figure('5,000 sessions, watched: idle CPU', Math.max(0, long - short) / 300, '%', { atMost: 1 });
  await time(
    box,
    '5,000 sessions, all read and none fitting',
    mine(box.write('.gemini/commands/rare.toml', 'prompt = "x"')),
    2000,
    2,
  );
}

async function pastRuns(box) {
  for (let at = 1; at <= 2000; at++) {
    const target = loadTarget(box.write(`code/p${at % 100}/GEMINI.md`, 'Rule.'));
    saveRun({
      ...createRun(target, box.path('output'), { job: 'evolve', unattended: false }),
      end: { outcome: 'rejected', calls: 1 },
    });
    if (at === 200 || at === 2000) await time(box, `runs, ${at} past runs`, ['runs']);
  }
}

async function ownCost(box) {
  const usageOf = async (target, calls, answer = 'DONE') => {
    box.api.script = () => answer;
    const { stderr } = await box.cli(['eval', target, '--eval-dataset', box.write('t.jsonl', jsonl(doneRows(calls)))], {
      env: { NODE_OPTIONS: REPORT_USAGE },
    });
    return usageIn({ stderr });
  };
  const target = box.write(GLOBAL, 'Rule.');
  const [few, many] = [await usageOf(target, 100), await usageOf(target, 1000)];
  figure('own CPU, eval of 100 tasks, start-up included', few.ms / 100, 'ms a call');
  figure('own CPU, each further call', (many.ms - few.ms) / 900, 'ms', { atMost: 10 });
  figure('own CPU, eval of 1,000 tasks, start-up included', many.ms / 1000, 'ms a call', { atMost: 10 });
  figure('own memory, eval of 1,000 tasks', many.mb, 'MB');
  figure(
    'own CPU, eval of 100 tasks with answers of 100 KB',
    (await usageOf(target, 100, 'word '.repeat(20_000))).ms / 100,
    'ms a call',
  );
  for (const files of [5000, 50_000]) await projectCost(box, files);
}

async function projectCost(box, files) {
  fillWithFiles(box.path(`p${files}`), files);
  const target = `${box.repo(`p${files}`, { 'GEMINI.md': 'Rule.' })}/GEMINI.md`;
  const [reading, acting] = [doneRows(100), doneRows(100).map((row) => ({ ...row, checks: [EDIT_CHECK] }))];
  const mixed = reading.map((row, at) => (at % 2 ? row : acting[at]));
  const cases = [
    ['reading', reading, [], 5],
    ['editing', acting, ['--allow-edits'], 20],
    ['half of each', mixed, ['--approval-mode', 'default'], 20],
  ];
  for (const seconds of [0, 3]) {
    box.api.script = (request) => sleep(seconds * 1000).then(() => editAndAnswer(request));
    for (const [name, rows, flags, limit] of cases) {
      const tasks = box.write('t.jsonl', jsonl(rows));
      const { cpu, wall } = await costOf(box, ['eval', target, '--eval-dataset', tasks, '--min-score', 100, ...flags]);
      const label = `100 tasks, ${files} files, ${name}, ${seconds} s a call`;
      figure(`own CPU, ${label}`, cpu, 's in all', { atMost: limit });
      if (seconds) figure(`wall time, ${label}`, wall, 's');
    }
  }
}

async function workspaces(box) {
  for (const files of [5000, 50_000]) {
    fillWithFiles(box.path(`app${files}`), files);
    const target = loadTarget(`${box.repo(`app${files}`, { 'GEMINI.md': 'Rule.' })}/GEMINI.md`);
    const options = resolveOptions({ allowEdits: true }, target);
    const workspace = new Workspace(target, options);
    const request = { trial: { ...target.stage('New.', {}), tools: toolAccess(options) } };
    const write = { name: 'write_file', args: { file_path: EDIT_CHECK.path }, status: 'success' };
    const trial = (trace, meanwhile = async () => {}) =>
      workspace.run(request, {}, async ({ cwd }) => {
        writeFileSync(`${cwd}/${EDIT_CHECK.path}`, EDIT_CHECK.value);
        await meanwhile();
        return { transcript: { ...emptyTranscript('done'), trace } };
      });
    const measure = async (name, work, times) => {
      const start = process.cpuUsage();
      for (let done = 0; done < times; done++) await work();
      const { user, system } = process.cpuUsage(start);
      const atMost = files === 5000 ? 200 : undefined;
      figure(`edits, ${files} files, CPU: ${name}`, (user + system) / 1000 / times, 'ms', { atMost });
    };
    const traced = () => trial({ tools: [write] });
    // While one workspace is in use, the next trial needs a new one.
    await trial(undefined, () => measure('a new workspace', traced, 1));
    await measure('staging, diffing and resetting by the trace', traced, 10);
    await measure('the same by a scan, as after a command', () => trial(undefined), 10);
    workspace.close();
  }
}

async function realCli() {
  const box = await makeSandbox({ real: true, script: () => 'DONE' });
  const calls = 12;
  const cpuOf = async (script, ...args) => {
    const env = { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: 'true' };
    const before = box.api.requests.length;
    const { stdout } = await execa('bash', ['-ec', `(${script}) >/dev/null </dev/null; times`, 'bash', ...args], {
      cwd: box.path('work'),
      env,
      extendEnv: false,
    });
    // `eval` makes one more call, to list the rules.
    return secondsIn(stdout.split('\n')[1]) / (box.api.requests.length - before);
  };
  const tasks = box.write('work/t.jsonl', jsonl(doneRows(calls)));
  const target = box.write(GLOBAL, 'Rule.');
  const plain = await cpuOf(`for n in $(seq ${calls}); do gemini -m flash -o json -p hello; done`);
  const ours = await cpuOf(
    '"$@"',
    process.execPath,
    MAIN,
    'eval',
    target,
    '--eval-dataset',
    tasks,
    '--concurrency',
    '1',
  );
  figure('real CLI: CPU of a plain gemini -p', plain, 's');
  figure("real CLI: CPU of one of our calls, our own included, against plain's", ours / plain, '', { atMost: 0.7 });
  box.close();
}
