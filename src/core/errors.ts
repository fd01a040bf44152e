export const EXIT = { ok: 0, notAccepted: 1, badInput: 2, unmeasured: 3, interrupted: 130 } as const;

/** A failure whose message names the cause and the cure. */
export class ExplainedError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number) {
    super(message);
    this.exitCode = exitCode;
  }
}

export class InputError extends ExplainedError {
  constructor(message: string) {
    super(message, EXIT.badInput);
  }
}

export class MeasureError extends ExplainedError {
  constructor(message: string) {
    super(message, EXIT.unmeasured);
  }
}

/** The run cannot go on now, but can be resumed. */
export class ServiceStop extends MeasureError {
  /** Whether any other target would meet it too. */
  readonly stopsAll: boolean;

  constructor(message: string, stopsAll: boolean) {
    super(message);
    this.stopsAll = stopsAll;
  }
}

const NO_PERMISSION = 'permission denied. Change its permissions or choose another place';
const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'no such file or folder. Check the path',
  ENOTDIR: 'a part of the path is a file, not a folder. Check the path',
  EEXIST: 'a file is in the way. Move it or choose another place',
  EISDIR: 'it is a folder. Name a file',
  ELOOP: 'its links form a loop. Mend the link',
  ENAMETOOLONG: 'the name is too long. Check the path',
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EROFS: 'the file system is read-only. Choose another place',
};
const FULL_DISK = new Set(['ENOSPC', 'EDQUOT', 'EFBIG']);

/** Turns anything thrown into a message for the user and an exit code. */
export function explain(error: unknown): ExplainedError {
  if (error instanceof ExplainedError) return error;
  const { code = '', path } = (error ?? {}) as NodeJS.ErrnoException;
  if (FULL_DISK.has(code)) {
    return new MeasureError(`The disk is full${path ? ` at ${path}` : ''}. Free some space and try again.`);
  }
  const problem = FILE_PROBLEMS[code];
  if (problem) return new InputError(`Cannot use ${path ?? 'a file'}: ${problem}.`);
  return new MeasureError(`Unexpected failure: ${messageOf(error)}. GEMINI_EVOLVE_DEBUG=1 shows where.`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For reads whose failure only means "not there" or "not that format". */
export function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** `Promise.all` that waits for every task before it fails, so that no paid work is abandoned half-way. */
export async function settleAll<T>(tasks: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
