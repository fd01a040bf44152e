import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MeasureError, orUndefined, ServiceStop } from '../core/errors.ts';
import { realPath } from '../core/paths.ts';
import type { ProcessResult } from '../core/process.ts';
import { findProgram, runProcess } from '../core/process.ts';
import { makeScratch } from '../core/scratch.ts';
import { oneLine } from '../core/text.ts';
import { overlayEnvironment } from './environment.ts';
import { WORKING_LOGINS } from './errors.ts';

/** The oldest version that the isolation of trials was tested on. */
const OLDEST = '0.38.2';
const INSTALL = '"npm install -g @google/gemini-cli@latest"';

export function findGemini(): string {
  const program = findProgram('gemini');
  if (!program)
    throw new ServiceStop(`gemini CLI not found on PATH. Install it with ${INSTALL}. ${WORKING_LOGINS}`, true);
  // Where this finds no version, a CLI that is too old still fails on our flags.
  const version = installedVersion();
  if (version) refuseOld(version);
  return program;
}

/** From the CLI's package, since asking the CLI takes over a second. */
export function installedVersion(): string | undefined {
  const program = findProgram('gemini');
  const manifest =
    program &&
    orUndefined(() => JSON.parse(readFileSync(join(dirname(realPath(program)), '..', 'package.json'), 'utf8')));
  return manifest?.name === '@google/gemini-cli' ? manifest.version : undefined;
}

/** Throws if the CLI does not start or is too old. */
export async function versionOf(program: string): Promise<string> {
  const { stdout, stderr } = await askCli(program, '--version');
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version)
    throw new MeasureError(`${program} does not tell its version: ${oneLine(stderr || stdout)}. Run ${INSTALL}.`);
  refuseOld(version);
  return version;
}

export async function takesSessionFile(program: string): Promise<boolean> {
  return (await askCli(program, '--help')).stdout.includes('--session-file');
}

function askCli(program: string, flag: string): Promise<ProcessResult> {
  const { path, remove } = makeScratch();
  const env = overlayEnvironment(process.env, { home: path, tmp: path });
  return runProcess(program, [flag], { cwd: path, env, timeoutMs: 60_000 }).finally(remove);
}

function refuseOld(version: string): void {
  if (version.localeCompare(OLDEST, 'en', { numeric: true }) >= 0) return;
  throw new ServiceStop(
    `Gemini CLI ${version} is older than ${OLDEST}, and may not obey the policy that keeps trials harmless. Run ${INSTALL}.`,
    true,
  );
}
