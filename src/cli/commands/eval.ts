import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { absolutePath } from '../../core/config.ts';
import { InputError } from '../../core/errors.ts';
import { isFile, isFolder, realPath } from '../../core/paths.ts';
import { appendLine, makePrivateFolder, writeFile } from '../../core/stored.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { evaluateFile } from '../../jobs/eval/eval.ts';
import { metricsOf } from '../../jobs/result/metrics.ts';
import { jobFrom } from '../../jobs/resume.ts';
import { printJson } from '../../report/console.ts';
import { markdownOf } from '../../report/markdown.ts';
import { printResult } from '../../report/terminal.ts';
import { targetFrom, withProgress } from '../job.ts';

export async function run(path: string | undefined, flags: Flags, given: string[]): Promise<number> {
  const job = jobFrom('eval', targetFrom(path, flags), flags, given);
  const markdown = flags.markdown && absolutePath(flags.markdown);
  const inputs = [job.target.path, job.options.against, job.options.evalDataset];
  if (markdown && inputs.some((input) => input && realPath(input) === realPath(markdown))) {
    throw new InputError(`--markdown would overwrite ${markdown}, which this evaluation reads. Name another file.`);
  }
  if (markdown && isFolder(markdown)) throw new InputError(`--markdown ${markdown} is a folder. Name a file.`);
  if (markdown) makePrivateFolder(dirname(markdown));
  const result = await withProgress(job, evaluateFile);
  if (flags.json) printJson(metricsOf(result));
  else printResult(result);
  // A device such as /dev/stdout must be written to, not replaced.
  if (markdown && existsSync(markdown) && !isFile(markdown)) appendLine(markdown, markdownOf(result));
  else if (markdown) writeFile(markdown, markdownOf(result), 'keep');
  return result.verdict.exitCode;
}
