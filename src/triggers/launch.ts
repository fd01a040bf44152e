import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { join as shellLine } from 'shlex';
import { absolutePath, projectPaths } from '../core/config.ts';
import { InputError } from '../core/errors.ts';
import { findProgram } from '../core/process.ts';
import { findSecrets } from '../core/secrets.ts';
import { LOGIN_VARIABLES, NETWORK_VARIABLES, storedVariables } from '../gemini/environment.ts';
import { geminiHome } from '../gemini/home.ts';

/** How a hook or a schedule starts us, with nothing left to its own `PATH` or working folder. */
export interface Launch {
  command: string[];
  env: Record<string, string>;
}

const PASSED_ON =
  /^(?:GEMINI_EVOLVE_(?:HOME|\w+_MODEL|POPULATION|GENERATIONS|OUTPUT|PROJECT_PATHS|NO_MCP)|GEMINI_CLI_HOME|GEMINI_MODEL|XDG_STATE_HOME)$/;
/** A crontab line holds 1,000 characters. */
const MAX_PATH_LENGTH = 250;

/** `agent` is the program that answers: `gemini`, or that of `--agent-command`. */
export function launchOf(script: string, args: string[], agent: string): Launch {
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value && isCarried(name, value) ? [[name, absolute(name, value)]] : [],
  );
  const launch: Launch = {
    command: [process.execPath, script, ...args],
    env: { PATH: searchPath(agent), ...Object.fromEntries(variables) },
  };
  const words = [...launch.command, ...Object.values(launch.env)];
  if (words.some((word) => /[\r\n]/.test(word)))
    throw new InputError('A path or an option holds a line break, which a trigger cannot carry. Remove it.');
  if (findSecrets(args.join(' ')).length)
    throw new InputError(
      'An option seems to hold a key, and a trigger is stored as plain text. Put the key in ~/.gemini/.env instead.',
    );
  return launch;
}

export function asShellLine({ command, env }: Launch): string {
  return shellLine(['/usr/bin/env', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...command]);
}

/** Warns of what would fail only later, out of sight. */
export function launchWarnings(agent: string): string[] {
  const envFile = join(geminiHome(), '.env');
  const stored = storedVariables();
  const missing = Object.entries(process.env).flatMap(([name, value = '']) => {
    const isNeeded = LOGIN_VARIABLES.test(name) || (NETWORK_VARIABLES.test(name) && !isCarried(name, value));
    return isNeeded && !(name in stored) ? name : [];
  });
  return [
    ...(missing.length
      ? [
          `Your login depends on ${missing.join(', ')}, which a job started outside this shell will not have. Put ${missing.length > 1 ? 'them' : 'it'} in ${envFile}.`,
        ]
      : []),
    ...(findProgram(agent) ? [] : [`${agent} is not on PATH. Install it, then install this trigger again.`]),
  ];
}

/** A proxy's address may hold a password, which a trigger must not store. */
function isCarried(name: string, value: string): boolean {
  return PASSED_ON.test(name) || (NETWORK_VARIABLES.test(name) && !(/proxy/i.test(name) && value.includes('@')));
}

function searchPath(agent: string): string {
  const needed = [process.execPath, findProgram(agent), findProgram('git')].flatMap((program) =>
    program ? dirname(program) : [],
  );
  const own = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const rest = own.filter((_, at) => own.slice(0, at + 1).join(delimiter).length <= MAX_PATH_LENGTH);
  // In the user's own order, so that each name finds the same program.
  const kept = own.filter((folder) => needed.includes(folder) || rest.includes(folder));
  return [...new Set([...kept, ...needed, '/usr/bin', '/bin'])].join(delimiter);
}

function absolute(name: string, value: string): string {
  if (name.endsWith('_PROJECT_PATHS')) return projectPaths().join(delimiter);
  return /_(?:HOME|OUTPUT|CERTS|FILE)$/.test(name) ? absolutePath(value) : value;
}
