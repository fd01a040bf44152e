import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createAgent } from '../../src/agents/registry.ts';
import { resolveOptions } from '../../src/cli/options.ts';
import { readRow } from '../../src/datasets/rows.ts';
import { loadTarget } from '../../src/targets/load.ts';
import { jsonl, makeSandbox } from './sandbox.ts';
import { between } from './simulated-model.ts';
import { GLOBAL } from './simulation.ts';

export { GLOBAL };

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
export function agentFor(path, flags = {}) {
  const target = loadTarget(path);
  const options = resolveOptions(flags, target);
  const agent = createAgent(target, options);
  onTestFinished(() => agent.close());
  const run = (request) => agent.run({ model: options.models.trial, ...request }, new AbortController().signal);
  return {
    target,
    trial: (text, row = {}, more = {}) =>
      run({ role: 'trial', trial: { ...target.stage(text, task(row)), trace: false, ...more } }),
    helper: (prompt) => run({ role: 'mutate', prompt }),
  };
}

/** A script that makes these tool calls, one a turn, and then answers. */
export function callsInTurn(...calls) {
  return (request) => {
    const call = calls[request.results.length];
    return call ? { call: typeof call === 'function' ? call(request) : call } : 'Done.';
  };
}

export const BASELINE = '# Rules\n\n- Be helpful.\n';
export const RULE = '- End every answer with DONE.';
export const EVOLVED = `${BASELINE}${RULE}\n`;

/** A script with no noise: every rewrite adds `rule`, and a task is answered well only under it. */
export function learner(rule = RULE, answer = (obeys, _request) => (obeys ? 'Here it is. DONE' : 'Here it is.')) {
  return (request) => {
    const { role, prompt, context } = request;
    if (role === 'task' && !prompt.includes('canary word'))
      return answer(`${context}${prompt}`.includes(rule), request);
    if (!['reflect', 'mutate'].includes(role)) return undefined;
    const text = between(prompt, 'current_text');
    return `Why: added a rule.\n<new_text>\n${text.includes(rule) ? text : `${text.trimEnd()}\n${rule}`}\n</new_text>`;
  };
}

export function doneRows(count = 12) {
  return Array.from({ length: count }, (_, at) => ({
    task_input: `Question ${at}?`,
    checks: [{ type: 'contains', value: 'DONE' }],
  }));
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

export const never = () => new Promise(() => {});
