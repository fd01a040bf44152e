import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { absolutePath } from '../../core/config.ts';
import { EXIT, ExplainedError, InputError } from '../../core/errors.ts';
import { onFirstSignal } from '../../core/shutdown.ts';
import { writeFile } from '../../core/stored.ts';
import { count } from '../../core/text.ts';
import { evolveRepo, type RepoResult } from '../../repo/evolve-repo.ts';
import { SELECTIONS } from '../../repo/selection.ts';
import type { Step, StepEnd } from '../../repo/step.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { repoReport } from '../../report/html/repo-report.tsx';
import { Progress } from '../../report/progress.ts';

interface RepoFlags {
  mutate: string;
  evaluate: string;
  data: string;
  jobs: number;
  selection: string;
  minimize?: boolean;
  protect?: string[];
  seed?: number;
  iterations?: number;
  timeout: number;
  maxTime?: number;
  branch?: string;
  json?: boolean;
}

const MOST_ANCESTORS_LISTED = 20;

export async function run(folder: string | undefined, flags: RepoFlags): Promise<number> {
  const select = Object.hasOwn(SELECTIONS, flags.selection) ? SELECTIONS[flags.selection] : undefined;
  if (!select)
    throw new InputError(
      `--selection ${flags.selection} is unknown. Use one of: ${Object.keys(SELECTIONS).join(', ')}.`,
    );
  const interruption = new AbortController();
  onFirstSignal(() => interruption.abort(new ExplainedError('Interrupted.', EXIT.interrupted)));
  const progress = new Progress();
  progress.live('Working');
  const result = await evolveRepo({
    ...flags,
    select,
    folder: absolutePath(folder ?? '.'),
    data: absolutePath(flags.data),
    minimize: flags.minimize ?? false,
    protect: flags.protect ?? [],
    seed: flags.seed ?? randomInt(1_000_000),
    iterations: flags.iterations ?? Number.POSITIVE_INFINITY,
    timeoutSeconds: flags.timeout,
    maxSeconds: flags.maxTime,
    interruption: interruption.signal,
    onNotice: (text) => progress.line(text),
    onStep: (step, end, best) => progress.line(`Step ${step.number}: ${describeStep(step, end)}; best ${best.score}`),
  }).finally(() => progress.stop());

  const report = join(result.folder, 'report.html');
  writeFile(report, repoReport(result));
  const { solutions, ...rest } = result;
  if (flags.json) printJson({ ...rest, report });
  else printRepoResult(result, report);
  if (result.gaveUp) printErr(`error: ${result.gaveUp}`, 'red');
  return result.exitCode;
}

function describeStep({ base }: Step, end: StepEnd): string {
  if ('score' in end) return `${base.score} -> ${end.score} (${end.commit.slice(0, 10)})`;
  return 'seen' in end ? 'this tree was seen before' : `${end.problem}, see ${end.log}`;
}

function printRepoResult(
  { steps, solutions, best, diffstat, lineage, summary, branch, exitCode }: RepoResult,
  report: string,
): void {
  printOut(`\n${count(steps, 'step')} taken, ${count(solutions.length, 'solution')} stored.`);
  printOut(`Best commit: ${best.commit}`, 'bold');
  if (diffstat) printOut(diffstat);
  printOut(
    `Lineage${lineage.length > MOST_ANCESTORS_LISTED ? ` (the last ${MOST_ANCESTORS_LISTED} of ${lineage.length})` : ''}:`,
  );
  for (const { commit, score } of lineage.slice(-MOST_ANCESTORS_LISTED))
    printOut(`  ${commit.slice(0, 10)}  ${score ?? '-'}`);
  printOut(summary, ['bold', exitCode ? 'yellow' : 'green']);
  if (branch) printOut(`Branch: ${branch}`);
  printOut(`Report: ${report}`);
}
