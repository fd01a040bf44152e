import { readFileSync, writeFileSync } from 'node:fs';
import { sum } from '../../src/core/lists.ts';
import { findProgram } from '../../src/core/process.ts';
import { jsonl } from '../support/sandbox.ts';

export const REPORT_USAGE = `--import=data:text/javascript,${encodeURIComponent(
  'if (process.argv[1].endsWith("main.js")) process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))',
)}`;

export const EDIT_CHECK = { type: 'file-contains', path: 'src/part0/unit0/file0.ts', value: 'Edited.' };

export function usageIn({ stderr }) {
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.split('\n').at(-1));
  return { ms: (userCPUTime + systemCPUTime) / 1000, mb: maxRSS / 1024 };
}

/** Where it may, the stand-in writes one file and says so in its trace, as the real CLI does. */
export function editAndAnswer({ role, args, cwd, home }) {
  if (role !== 'task') return undefined;
  if (!readFileSync(`${home}/.gemini/policies/gemini-evolve.toml`, 'utf8').includes('write_file')) return 'DONE';
  writeFileSync(`${cwd}/${EDIT_CHECK.path}`, EDIT_CHECK.value);
  if (!args.includes('stream-json')) return 'DONE';
  const events = [
    { type: 'tool_use', tool_name: 'write_file', tool_id: '1', parameters: { file_path: EDIT_CHECK.path } },
    { type: 'tool_result', tool_id: '1', status: 'success' },
    { type: 'message', role: 'assistant', content: 'DONE' },
    { type: 'result', status: 'success' },
  ];
  return { exit: 0, stdout: jsonl(events) };
}

/** A run's seconds of CPU, with git's and without the agent's, and of wall time. */
export async function costOf(box, args) {
  const log = box.write('git-times.log', '');
  box.write('bin/git', `#!/bin/bash\n${findProgram('git')} "$@"; code=$?; times >> ${log}; exit $code\n`, 0o755);
  const result = await box.cli(args, {
    env: { NODE_OPTIONS: REPORT_USAGE, PATH: `${box.path('bin')}:${box.env.PATH}` },
  });
  if (result.failed) throw new Error(result.all);
  return { cpu: usageIn(result).ms / 1000 + secondsIn(box.read(log)), wall: result.durationMs / 1000 };
}

/** Adds up what the shell's `times` printed. */
export function secondsIn(text) {
  return sum([...text.matchAll(/(\d+)m([\d.]+)s/g)].map(([, minutes, seconds]) => 60 * minutes + Number(seconds)));
}
