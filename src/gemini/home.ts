import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { absolutePath, variable } from '../core/config.ts';

/** The user's `.gemini` folder. */
export function geminiHome(): string {
  return absolutePath(variable('HOME') ?? join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini'));
}

/** The folder that holds `.gemini`, `.agents` and `.env`. */
export function userHome(): string {
  return dirname(geminiHome());
}

/** Holds a folder for each project, with its chats. */
export function projectsFolder(): string {
  return join(geminiHome(), 'tmp');
}
