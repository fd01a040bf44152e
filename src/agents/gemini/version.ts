import { MeasureError } from '../../core/errors.ts';
import { runProcess } from '../../core/process.ts';
import { makeScratch } from '../../core/scratch.ts';
import { oneLine } from '../../core/text.ts';
import { overlayEnvironment } from './runner.ts';

/** The oldest version that the isolation of trials was tested on. */
const OLDEST = '0.38.2';
const UPGRADE = 'Run "npm install -g @google/gemini-cli@latest".';

/** Throws if the CLI does not start or is too old. */
export async function versionOf(program: string): Promise<string> {
  const { path, remove } = makeScratch();
  const env = overlayEnvironment({ home: path, cwd: path, tmp: path });
  const { stdout, stderr } = await runProcess(program, ['--version'], { cwd: path, env, timeoutMs: 60_000 });
  remove();
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version)
    throw new MeasureError(`${program} does not tell its version: ${oneLine(stderr || stdout)}. ${UPGRADE}`);
  if (version.localeCompare(OLDEST, 'en', { numeric: true }) >= 0) return version;
  throw new MeasureError(
    `Gemini CLI ${version} is older than ${OLDEST}, and may not obey the policy that keeps trials harmless. ${UPGRADE}`,
  );
}
