import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { orUndefined } from './errors.ts';
import { isFile } from './paths.ts';
import { atExit } from './shutdown.ts';

export interface ProcessOptions {
  cwd?: string;
  /** The whole environment; by default our own. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  timeoutMs?: number;
  /** A program that prints more than this is ended. */
  maxOutputBytes?: number;
  signal?: AbortSignal;
}

export interface ProcessResult {
  /** Undefined if it was killed or never started. */
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  printedTooMuch?: boolean;
}

const MAX_OUTPUT_BYTES = 90_000_000;
const LONGEST_TICK_MS = 1000;

/** Runs a program in a process group of its own, and leaves none of that group behind. */
export async function runProcess(file: string, args: string[], options: ProcessOptions = {}): Promise<ProcessResult> {
  const { cwd, env, input } = options;
  try {
    const stdin = input === undefined ? 'ignore' : 'pipe';
    return await supervise(spawn(file, args, { cwd, env, detached: true, stdio: [stdin, 'pipe', 'pipe'] }), options);
  } catch (error) {
    return { exitCode: undefined, stdout: '', stderr: (error as Error).message, timedOut: false };
  }
}

/** Feeds a child its input and collects its output. Rejects if it could not start. */
async function supervise(child: ChildProcess, options: ProcessOptions): Promise<ProcessResult> {
  const { input, timeoutMs, maxOutputBytes = MAX_OUTPUT_BYTES, signal } = options;
  const killGroup = () => {
    const { pid } = child;
    if (pid) orUndefined(() => process.kill(-pid, 'SIGKILL'));
  };
  const ending = { timedOut: false, printedTooMuch: false };
  const giveUp = (why: keyof typeof ending) => {
    ending[why] = true;
    killGroup();
    // A child that left the group could hold these open for ever.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const timer = timeoutMs ? afterWakingTime(timeoutMs, () => giveUp('timedOut')) : undefined;
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let printed = 0;
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.on('data', (chunk: Buffer) => {
      output[name].push(chunk);
      printed += chunk.length;
      if (printed > maxOutputBytes) giveUp('printedTooMuch');
    });
  }
  // A program may end before it has read its input, and its exit code says why.
  child.stdin?.on('error', () => {}).end(input);
  const forget = atExit(killGroup);
  child.once('exit', killGroup);
  signal?.addEventListener('abort', killGroup);
  if (signal?.aborted) killGroup();

  try {
    const [exitCode] = (await once(child, 'close')) as [number | null];
    const textOf = (chunks: Buffer[]) => new TextDecoder().decode(Buffer.concat(chunks));
    return { exitCode: exitCode ?? undefined, stdout: textOf(output.stdout), stderr: textOf(output.stderr), ...ending };
  } finally {
    clearInterval(timer);
    forget();
    signal?.removeEventListener('abort', killGroup);
  }
}

/**
 * A time-out that stands still while we are paused or asleep. A plain timer would fire on waking, before the
 * answer that arrived meanwhile is read. However long a pause is, it counts as one tick.
 */
function afterWakingTime(ms: number, expire: () => void): NodeJS.Timeout {
  const ticks = Math.max(4, Math.ceil(ms / LONGEST_TICK_MS));
  let passed = 0;
  return setInterval(() => ++passed === ticks && expire(), ms / ticks);
}

export function runShell(command: string, options: ProcessOptions): Promise<ProcessResult> {
  return runProcess('/bin/sh', ['-c', command], options);
}

export function succeeded({ exitCode, timedOut, printedTooMuch }: ProcessResult): boolean {
  return exitCode === 0 && !timedOut && !printedTooMuch;
}

export function describeEnd({ exitCode, timedOut, printedTooMuch }: ProcessResult): string {
  if (printedTooMuch) return 'printed without end';
  if (timedOut) return 'timed out';
  return exitCode === undefined ? 'was killed' : `exited with ${exitCode}`;
}

/** The absolute path of a program on `PATH`, or of one named by its own path. */
export function findProgram(name: string): string | undefined {
  const folders = name.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders
    .map((folder) => resolve(folder, name))
    .find((path) => isFile(path) && orUndefined(() => accessSync(path, constants.X_OK) ?? true));
}

export function environmentWithout(unwanted: RegExp, env = process.env): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !unwanted.test(name)));
}
