import { join } from 'node:path';
import { GIT_CONTEXT } from '../core/git.ts';
import { describeEnd, environmentWithout, type ProcessResult, runShell, succeeded } from '../core/process.ts';
import { writeFile } from '../core/stored.ts';
import { oneLine, shorten } from '../core/text.ts';

export interface CommandOptions {
  mutate: string;
  evaluate: string;
  timeoutSeconds: number;
}

/** What went wrong, and the file that holds the command's output. */
export interface CommandFailure {
  problem: string;
  log: string;
}

const MAX_LOG = 1_000_000;

export function readScore(stdout: string): number | undefined {
  const line =
    stdout
      .trimEnd()
      .split(/[\r\n]/)
      .at(-1)
      ?.trim() ?? '';
  return /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i.test(line) && Number.isFinite(Number(line))
    ? Number(line)
    : undefined;
}

/** Runs the user's two commands and keeps what they print. */
export class Commands {
  readonly #options: CommandOptions;
  readonly #folder: string;

  constructor(options: CommandOptions, folder: string) {
    this.#options = options;
    this.#folder = folder;
  }

  outputOf(commit: string): string {
    return join(this.#folder, 'evaluations', `${commit}.log`);
  }

  /** `blame` turns the run into a failure, with its output kept. */
  async mutate(cwd: string, step: string, variables: Record<string, string>, signal: AbortSignal) {
    const result = await this.#run(this.#options.mutate, cwd, signal, variables);
    const blame = (problem: string): CommandFailure => ({
      problem,
      log: save(join(this.#folder, 'failures', `${step}.log`), result),
    });
    return { failure: succeeded(result) ? undefined : blame(`the mutation ${describeFailure(result)}`), blame };
  }

  async evaluate(cwd: string, log: string, signal?: AbortSignal): Promise<number | CommandFailure> {
    const result = await this.#run(this.#options.evaluate, cwd, signal);
    save(log, result);
    if (!succeeded(result)) return { problem: `the evaluation ${describeFailure(result)}`, log };
    return (
      readScore(result.stdout) ?? {
        problem: `the evaluation's last line, "${lastLine(result.stdout)}", is not a finite number`,
        log,
      }
    );
  }

  async #run(command: string, cwd: string, signal: AbortSignal | undefined, variables = {}): Promise<ProcessResult> {
    const env = { ...environmentWithout(GIT_CONTEXT), PWD: cwd, ...variables };
    const result = await runShell(command, { cwd, env, signal, timeoutMs: this.#options.timeoutSeconds * 1000 });
    // A command that we ended did not fail.
    signal?.throwIfAborted();
    return result;
  }
}

function save(path: string, { stdout, stderr }: ProcessResult): string {
  writeFile(path, shorten(stderr, MAX_LOG) + shorten(stdout, MAX_LOG));
  return path;
}

function describeFailure(result: ProcessResult): string {
  const said = lastLine(result.stderr) || lastLine(result.stdout);
  return describeEnd(result) + (said && ` (${said})`);
}

function lastLine(text: string): string {
  return oneLine(text.trimEnd().split('\n').at(-1) ?? '', 160);
}
