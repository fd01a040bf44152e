import { evolve } from '../../evolve/evolve.ts';
import { sayJson } from '../../report/console.ts';
import { sayResult } from '../../report/terminal.ts';
import { loadTarget } from '../../targets/load.ts';
import type { Flags } from '../flags.ts';
import { applyResult, asJson, jobFrom, noteUnusedFlags, sayNextStep, withProgress } from '../job.ts';

export async function run(path: string, flags: Flags, given: string[]): Promise<number> {
  const job = jobFrom('evolve', loadTarget(path), flags, given);
  noteUnusedFlags(flags);
  const result = await withProgress(job, evolve);
  if (!flags.json) sayResult(result);
  const application = job.options.apply ? await applyResult(result) : undefined;
  if (flags.json) sayJson(asJson(result, application));
  else sayNextStep(result, application);
  return application?.exitCode ?? result.verdict.exitCode;
}
