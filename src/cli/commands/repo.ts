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
import { say, sayJson, tell } from '../../report/console.ts';
import { repoReport } from '../../report/html/repo-report.tsx';
import { Progress } from '../../report/progress.ts';
import type { RepoFlags } from '../repo-program.ts';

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
  if (flags.json) sayJson({ ...rest, report });
  else sayRepoResult(result, report);
  if (result.gaveUp) tell(`error: ${result.gaveUp}`, 'red');
  return result.exitCode;
}

function describeStep({ base }: Step, end: StepEnd): string {
  if ('score' in end) return `${base.score} -> ${end.score} (${end.commit.slice(0, 10)})`;
  return 'seen' in end ? 'this tree was seen before' : `${end.problem}, see ${end.log}`;
}

function sayRepoResult(
  { steps, solutions, best, diffstat, lineage, summary, branch, exitCode }: RepoResult,
  report: string,
): void {
  say(`\n${count(steps, 'step')} taken, ${count(solutions.length, 'solution')} stored.`);
  say(`Best commit: ${best.commit}`, 'bold');
  if (diffstat) say(diffstat);
  say(
    `Lineage${lineage.length > MOST_ANCESTORS_LISTED ? ` (the last ${MOST_ANCESTORS_LISTED} of ${lineage.length})` : ''}:`,
  );
  for (const { commit, score } of lineage.slice(-MOST_ANCESTORS_LISTED))
    say(`  ${commit.slice(0, 10)}  ${score ?? '-'}`);
  say(summary, ['bold', exitCode ? 'yellow' : 'green']);
  if (branch) say(`Branch: ${branch}`);
  say(`Report: ${report}`);
}
