import { absolutePath, projectPaths, statePath } from '../../core/config.ts';
import { EXIT, explain } from '../../core/errors.ts';
import { onFirstSignal, outliveTerminal } from '../../core/shutdown.ts';
import { projectsFolder } from '../../gemini/home.ts';
import { refuseSharedTasks } from '../../jobs/batch.ts';
import { evolve } from '../../jobs/evolve/evolve.ts';
import { checkFlags, resolveOptions } from '../../jobs/options.ts';
import { printErr, printJson } from '../../report/console.ts';
import { discover } from '../../targets/discover.ts';
import { targetsTouched } from '../../triggers/hook.ts';
import { logDecision } from '../../triggers/log.ts';
import { runRound } from '../../triggers/round.ts';
import { isDue, recordScheduledRun } from '../../triggers/schedule.ts';
import { watchSessions } from '../../triggers/watch.ts';
import type { TriggerFlags } from '../flags.ts';
import { asJson, withReport } from '../job.ts';
import { checkType } from '../target-type.ts';

export function watch(flags: TriggerFlags): Promise<never> {
  checkFlags(flags);
  const type = checkType(flags.type ?? 'instructions');
  const log = (text: string) => printErr(logDecision('watch', text));
  onFirstSignal(() => {
    log('stopped');
    process.exit(EXIT.ok);
  });
  return watchSessions({
    folder: absolutePath(flags.dir ?? projectsFolder()),
    debounceMs: (flags.debounce ?? 60) * 1000,
    log,
    onQuiet: async () => log(`round ended: ${await round(flags, pathsOf(type), log)}`),
  });
}

export async function run(flags: TriggerFlags): Promise<number> {
  const { commit, every } = flags;
  const name = commit ? 'hook' : every ? 'schedule' : 'run';
  // The hook and the schedule send stderr to the error log.
  const log = (text: string) => (name === 'run' || process.stderr.isTTY ? printErr : () => {})(logDecision(name, text));
  if (every && !isDue(every)) {
    log(`skipped: the last round was less than ${every} hours ago`);
    return EXIT.ok;
  }
  // Closing the terminal of the commit must not end the run.
  if (commit) outliveTerminal();
  const startedAt = Date.now();
  const record = (result: string) => every && recordScheduledRun({ startedAt, result });
  try {
    record('still running, or killed');
    checkFlags(flags);
    const type = checkType(flags.type);
    record(
      await round(
        flags,
        commit ? await targetsTouched(process.cwd(), commit, type) : pathsOf(type ?? 'instructions'),
        log,
      ),
    );
    return EXIT.ok;
  } catch (error) {
    const result = `failed: ${explain(error).message}`;
    logDecision(name, result);
    record(result);
    throw error;
  }
}

/** The folder that a trigger happens to start in is no project of the user's choosing. */
function pathsOf(type: string): string[] {
  return discover(type, projectPaths()).map(({ path }) => path);
}

function round(flags: TriggerFlags, paths: string[], log: (text: string) => void): Promise<string> {
  refuseSharedTasks(paths, flags.evalDataset);
  return runRound({
    paths,
    log,
    dailyRequests: flags.dailyRequests,
    cooldownSeconds: flags.cooldown,
    becauseItChanged: flags.commit !== undefined,
    // A trigger has no working folder of the user's choosing.
    optionsFor: (target) => resolveOptions({ ...flags, output: flags.output ?? statePath('output') }, target),
    async work(job) {
      const result = withReport(await evolve(job));
      if (flags.json) printJson(asJson(result));
      return result;
    },
  });
}
