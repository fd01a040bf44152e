import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';

/** The value of `GEMINI_EVOLVE_<name>`; a blank one counts as unset. */
export function variable(name: string): string | undefined {
  return process.env[`GEMINI_EVOLVE_${name}`]?.trim() || undefined;
}

export function projectPaths(): string[] {
  return (variable('PROJECT_PATHS') ?? '~/ws:~/projects:~/code').split(delimiter).filter(Boolean).map(absolutePath);
}

export function statePath(...parts: string[]): string {
  const base = process.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), '.local', 'state'), 'gemini-evolve', ...parts);
}

/** Expands `~`, which a variable or a quoted argument still holds. */
export function absolutePath(path: string): string {
  return resolve(path.replace(/^~(?=$|\/)/, homedir));
}
