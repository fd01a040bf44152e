import { applyIfAccepted } from '../../apply/after-run.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { evolve } from '../../jobs/evolve/evolve.ts';
import { jobFrom } from '../../jobs/resume.ts';
import { printJson } from '../../report/console.ts';
import { asJson, noteUnusedFlags, printEvolved, targetFrom, withProgress } from '../job.ts';

export async function run(path: string | undefined, flags: Flags, given: string[]): Promise<number> {
  const job = jobFrom('evolve', targetFrom(path, flags), flags, given);
  noteUnusedFlags(flags);
  const result = await withProgress(job, evolve);
  const application = job.options.apply ? await applyIfAccepted(result.run?.folder) : undefined;
  if (flags.json) printJson(asJson(result, application));
  else printEvolved(result, application);
  return application?.exitCode ?? result.verdict.exitCode;
}
