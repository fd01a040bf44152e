import { ServiceStop } from '../../agents/stops.ts';
import { attempt, EXIT, explain } from '../../core/errors.ts';
import { sum } from '../../core/lists.ts';
import { count, oneLine, signed } from '../../core/text.ts';
import type { Event } from '../../evolve/events.ts';
import { evolve, mostCalls } from '../../evolve/evolve.ts';
import type { Result } from '../../evolve/result.ts';
import type { Job } from '../../evolve/session.ts';
import { readMaterial } from '../../evolve/task-source.ts';
import { say, sayJson, tell } from '../../report/console.ts';
import { sayTable } from '../../report/table.ts';
import { sayResult } from '../../report/terminal.ts';
import { discover } from '../../targets/discover.ts';
import { openTarget } from '../../targets/load.ts';
import type { Flags } from '../flags.ts';
import { type Application, applyResult, asJson, noteUnusedFlags, sayNextStep, withProgress } from '../job.ts';
import { checkFlags, resolveOptions } from '../options.ts';
import { checkType } from '../target-type.ts';

interface Entry {
  path: string;
  job?: Omit<Job, 'emit'>;
  /** The most calls that it would make by itself. */
  cap: number;
  calls: number;
  result?: Result;
  application?: Application;
  problem?: string;
  exitCode?: number;
}

export async function run(flags: Flags): Promise<number> {
  const type = checkType(flags.type ?? 'instructions');
  checkFlags(flags);
  const entries: Entry[] = [];
  for (const { path } of discover(type)) entries.push(await prepare(path, flags));
  if (!entries.length) {
    if (flags.json) sayJson([]);
    else say(`No ${type} targets found.`);
    return EXIT.ok;
  }

  let left = flags.maxCalls ?? Number.POSITIVE_INFINITY;
  tell(
    `${count(entries.length, 'target')}, at most ${count(Math.min(left, sum(entries.map(({ cap }) => cap))), 'call')}.`,
  );
  noteUnusedFlags(flags);
  let halted = false;
  for (const entry of entries) {
    if (!entry.job) tell(`\n${entry.problem}`, 'red');
    else if (halted || (left <= 0 && entry.cap > 0))
      entry.problem = halted ? 'not started' : 'not started: --max-calls is spent';
    else halted = await evolveOne(entry, entry.job, left, flags);
    left -= entry.calls;
  }

  if (flags.json)
    sayJson(
      entries.map(({ path, result, application, problem }) =>
        result ? asJson(result, application) : { target_path: path, error: problem },
      ),
    );
  else summarise(entries);
  const codes = entries.map(({ exitCode }) => exitCode);
  if (halted) return EXIT.unmeasured;
  return [EXIT.ok, EXIT.notAccepted, EXIT.unmeasured].find((code) => codes.includes(code)) ?? EXIT.badInput;
}

async function prepare(path: string, flags: Flags): Promise<Entry> {
  try {
    const target = openTarget(path);
    const job = { target, options: resolveOptions({ ...flags, maxCalls: undefined }, target) };
    const quiet = { ...job, emit() {} };
    return { path, job, calls: 0, cap: mostCalls(quiet, await readMaterial(quiet, [target.text])) };
  } catch (error) {
    const { message: problem, exitCode } = explain(error);
    return { path, cap: 0, calls: 0, problem, exitCode };
  }
}

/** Returns whether what stopped it would stop the others too. */
async function evolveOne(entry: Entry, job: Omit<Job, 'emit'>, left: number, flags: Flags): Promise<boolean> {
  const counting = (withEmit: Job) =>
    evolve({
      ...withEmit,
      emit(event: Event) {
        if (event.type === 'calls') entry.calls = event.spent;
        withEmit.emit(event);
      },
    });
  tell('');
  try {
    // An earlier target's apply may have changed a file that this one imports.
    const target = attempt(() => openTarget(entry.path)) ?? job.target;
    entry.result = await withProgress(
      { target, options: { ...job.options, maxCalls: left < entry.cap ? left : undefined } },
      counting,
    );
    if (!flags.json) sayResult(entry.result);
    entry.application = flags.apply ? await applyResult(entry.result) : undefined;
    if (!flags.json) sayNextStep(entry.result, entry.application);
    entry.exitCode = entry.application?.exitCode ?? entry.result.verdict.exitCode;
    return false;
  } catch (error) {
    ({ message: entry.problem, exitCode: entry.exitCode } = explain(error));
    tell(`${entry.path}: ${entry.problem}`, 'red');
    return error instanceof ServiceStop && error.stopsAll;
  }
}

function summarise(entries: Entry[]): void {
  say();
  sayTable(
    ['Target', 'Verdict', 'Gain', 'Calls', 'Applied'],
    entries.map(({ path, result, application, problem = '', calls }) => [
      path,
      result?.verdict.outcome ?? (problem.startsWith('not started') ? oneLine(problem) : 'failed'),
      result?.comparison ? signed(result.comparison.gain.mean * 100) : '',
      String(calls),
      application?.backup ? 'yes' : 'no',
    ]),
  );
  say(
    `Summary: ${entries.filter(({ result }) => result?.verdict.outcome === 'accepted').length}/${entries.length} targets improved`,
  );
}
