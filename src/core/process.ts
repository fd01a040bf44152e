import { accessSync, constants } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { execa } from 'execa';
import { attempt } from './errors.ts';
import { isFile } from './paths.ts';
import { atExit } from './shutdown.ts';

export interface ProcessOptions {
  cwd?: string;
  /** The whole environment; by default our own. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface ProcessResult {
  /** Undefined if it was killed or never started. */
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

/** Runs a program in a process group of its own, and leaves none of that group behind. */
export async function runProcess(file: string, args: string[], options: ProcessOptions = {}): Promise<ProcessResult> {
  const { cwd, env = process.env, input, timeoutMs, signal } = options;
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: false,
    ...(input === undefined ? { stdin: 'ignore' } : { input }),
    detached: true,
    reject: false,
    stripFinalNewline: false,
  });
  const killGroup = () => {
    const { pid } = child;
    if (pid) attempt(() => process.kill(-pid, 'SIGKILL'));
  };
  let timedOut = false;
  const giveUp = () => {
    timedOut = true;
    killGroup();
    // A child that left the group could hold these open for ever.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const timer = timeoutMs ? setTimeout(giveUp, timeoutMs) : undefined;
  const forget = atExit(killGroup);
  child.once('exit', killGroup);
  signal?.addEventListener('abort', killGroup);
  if (signal?.aborted) killGroup();

  const result = await child;
  clearTimeout(timer);
  forget();
  signal?.removeEventListener('abort', killGroup);
  const stderr = child.pid ? result.stderr : result.originalMessage;
  return { exitCode: result.exitCode, stdout: result.stdout ?? '', stderr: stderr ?? '', timedOut };
}

export function runShell(command: string, options: ProcessOptions): Promise<ProcessResult> {
  return runProcess('/bin/sh', ['-c', command], options);
}

export function succeeded({ exitCode, timedOut }: ProcessResult): boolean {
  return exitCode === 0 && !timedOut;
}

export function describeEnd({ exitCode, timedOut }: ProcessResult): string {
  if (timedOut) return 'timed out';
  return exitCode === undefined ? 'was killed' : `exited with ${exitCode}`;
}

/** The absolute path of a program on `PATH`, or of one named by its own path. */
export function findProgram(name: string): string | undefined {
  const folders = name.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders
    .map((folder) => resolve(folder, name))
    .find((path) => isFile(path) && attempt(() => accessSync(path, constants.X_OK) ?? true));
}

export function environmentWithout(unwanted: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !unwanted.test(name)));
}
