import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { join as shellLine } from 'shlex';
import { onTestFinished } from 'vitest';
import { toolAccess } from '../../src/agents/agent.ts';
import { createAgent } from '../../src/agents/create-agent.ts';
import { Workspace } from '../../src/agents/workspace/workspace.ts';
import { resolveOptions } from '../../src/jobs/options.ts';
import { forItsAgent, loadTarget } from '../../src/targets/load.ts';
import { readRow } from '../../src/tasks/rows.ts';
import { GLOBAL, jsonl, MAIN, makeSandbox } from './sandbox.ts';
import { BASELINE, doneRows, learner } from './scripts.ts';

/** A sandbox that is also this process's home until the test ends. */
export async function sandbox(settings = {}) {
  const box = await makeSandbox(settings);
  const leave = box.enter();
  onTestFinished(() => {
    leave();
    box.close();
  });
  return box;
}

export function task(row = {}) {
  return readRow({ task_input: 'Say hello.', expected_behavior: 'Greets.', ...row }, 'golden');
}

/** The product's agent for a target, to make single calls with. */
export function agentFor(path, { aboutAction = false, ...flags } = {}) {
  const named = loadTarget(path);
  const { target, options } = forItsAgent({ target: named, options: resolveOptions(flags, named) });
  const workspace = new Workspace(target, options);
  const agent = createAgent(target, options, workspace);
  onTestFinished(() => workspace.close());
  const run = (request) => agent.run({ model: options.models.trial, ...request }, new AbortController().signal);
  return {
    target,
    workspace,
    canReplay: agent.canReplay,
    trial: (text, row = {}, more = {}) =>
      run({
        trial: { ...target.stage(text, task(row)), tools: toolAccess(options, aboutAction), trace: false, ...more },
      }),
    helper: (prompt) => run({ prompt }),
  };
}

/** A home whose global file a run improves for certain, in about 40 calls. `evolve` runs the command on it. */
export async function easyWin(settings = {}) {
  const box = await sandbox({ script: learner(), ...settings });
  const target = box.write(GLOBAL, BASELINE);
  const tasks = box.write('tasks.jsonl', jsonl(doneRows()));
  return Object.assign(box, {
    target,
    tasks,
    evolve: (flags = [], options = {}) => box.cli(['evolve', target, '--eval-dataset', tasks, ...flags], options),
    runFolder: () => join(box.path('output/global'), box.list('output/global').at(-1)),
    backups: () => box.list('.gemini').filter((name) => name.endsWith('.bak')),
  });
}

/** Every file and folder below a folder, with a hash of each file. */
export function snapshot(folder) {
  const names = readdirSync(folder, { recursive: true }).sort();
  const hash = (path) =>
    statSync(path).isFile() ? createHash('sha1').update(readFileSync(path)).digest('hex') : 'folder';
  return Object.fromEntries(names.map((name) => [name, hash(join(folder, name))]));
}

export function occurrences(text, piece) {
  return text.split(piece).length - 1;
}

/** A zombie has ended; it only waits for a parent to notice. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Runs the built command on a terminal, and types each answer once its question has been printed. */
export async function onTerminal(box, args, answers, { cwd = '.' } = {}) {
  const line = shellLine([process.execPath, MAIN, ...args.map(String)]);
  const script =
    process.platform === 'darwin'
      ? ['-q', '/dev/null', 'sh', '-c', line]
      : ['-qec', `stty cols 200 rows 50; ${line}`, '/dev/null'];
  const running = execa('script', script, { cwd: box.path(cwd), env: box.env, extendEnv: false, reject: false });
  const left = [...answers];
  let unread = '';
  running.stdout.on('data', (chunk) => {
    unread += chunk;
    if (!left.length || !unread.includes(left[0][0])) return;
    unread = '';
    const [, keys] = left.shift();
    setTimeout(() => running.stdin.write(keys), 200);
  });
  const { stdout, exitCode } = await running;
  return { exitCode, text: stripVTControlCharacters(stdout) };
}

export const promptsOf = (box, wanted) =>
  box.api.requests.filter(({ role }) => role === wanted).map(({ prompt }) => prompt);
export const jsonOf = async (box, ...args) => JSON.parse((await box.cli([...args, '--json'])).stdout);
