import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { absolutePath } from '../../core/config.ts';
import { InputError } from '../../core/errors.ts';
import { isFile, isFolder, realPath } from '../../core/paths.ts';
import { appendLine, makePrivateFolder, writeFile } from '../../core/stored.ts';
import { evaluateFile } from '../../evolve/eval.ts';
import { metricsOf } from '../../evolve/metrics.ts';
import { sayJson } from '../../report/console.ts';
import { markdownOf } from '../../report/markdown.ts';
import { sayResult } from '../../report/terminal.ts';
import { loadTarget } from '../../targets/load.ts';
import type { Flags } from '../flags.ts';
import { jobFrom, withProgress } from '../job.ts';

export async function run(path: string, flags: Flags, given: string[]): Promise<number> {
  const job = jobFrom('eval', loadTarget(path), flags, given);
  const markdown = flags.markdown && absolutePath(flags.markdown);
  const inputs = [job.target.path, job.options.against, job.options.evalDataset];
  if (markdown && inputs.some((input) => input && realPath(input) === realPath(markdown))) {
    throw new InputError(`--markdown would overwrite ${markdown}, which this evaluation reads. Name another file.`);
  }
  if (markdown && isFolder(markdown)) throw new InputError(`--markdown ${markdown} is a folder. Name a file.`);
  if (markdown) makePrivateFolder(dirname(markdown));
  const result = await withProgress(job, evaluateFile);
  if (flags.json) sayJson(metricsOf(result));
  else sayResult(result);
  // A device such as /dev/stdout must be written to, not replaced.
  if (markdown && existsSync(markdown) && !isFile(markdown)) appendLine(markdown, markdownOf(result));
  else if (markdown) writeFile(markdown, markdownOf(result), 'keep');
  return result.verdict.exitCode;
}
