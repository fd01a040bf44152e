import { EXIT, ServiceStop } from '../../core/errors.ts';
import { count, signed } from '../../core/text.ts';
import type { BatchEntry } from '../../jobs/batch.ts';
import { runBatch } from '../../jobs/batch.ts';
import type { Flags } from '../../jobs/defaults.ts';
import { evolve } from '../../jobs/evolve/evolve.ts';
import { exitCodeOfAll, planAll } from '../../jobs/evolve/evolve-all.ts';
import { checkFlags } from '../../jobs/options.ts';
import { gainOf } from '../../jobs/result/result.ts';
import type { Job } from '../../jobs/run.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { printTable } from '../../report/table.ts';
import { discover } from '../../targets/discover.ts';
import { asJson, noteUnusedFlags, printEvolved, withProgress } from '../job.ts';
import { checkType } from '../target-type.ts';

export async function run(flags: Flags): Promise<number> {
  const type = checkType(flags.type ?? 'instructions');
  checkFlags(flags);
  const paths = discover(type).map(({ path }) => path);
  if (!paths.length) {
    if (flags.json) printJson([]);
    else printOut(`No ${type} targets found.`);
    return EXIT.ok;
  }

  const batch = planAll(paths, flags);
  printErr(`${count(paths.length, 'target')}, at most ${count(batch.mostCalls, 'call')}.`);
  noteUnusedFlags(flags);
  const work = (job: Job) => {
    printErr('');
    return withProgress(job, evolve);
  };
  const entries: BatchEntry[] = [];
  for await (const entry of runBatch({ ...batch, work })) {
    entries.push(entry);
    if (entry.error) printErr(`${entry.path}: ${entry.error.message}`, 'red');
    if (entry.result && !flags.json) printEvolved(entry.result, entry.application);
  }
  if (flags.json) printJson(entries.map(entryAsJson));
  else printSummary(entries);
  return exitCodeOfAll(entries);
}

function entryAsJson({ path, result, application, error, skipped }: BatchEntry): object {
  return result
    ? asJson(result, application)
    : { target_path: path, error: error?.message ?? `not started: ${skipped}` };
}

function printSummary(entries: BatchEntry[]): void {
  printOut();
  printTable(
    ['Target', 'Verdict', 'Gain', 'Calls', 'Applied'],
    entries.map(({ path, result, application, error, calls }) => [
      path,
      result?.verdict.outcome ?? (error instanceof ServiceStop ? 'stopped' : error ? 'failed' : 'not started'),
      result?.comparison ? signed(100 * (gainOf(result) ?? 0)) : '',
      String(calls),
      application?.applied ? 'yes' : 'no',
    ]),
  );
  const improved = entries.filter(({ result }) => result?.verdict.outcome === 'accepted');
  printOut(`Summary: ${improved.length}/${entries.length} targets improved`);
}
