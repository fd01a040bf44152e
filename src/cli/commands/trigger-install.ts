import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { join as shellLine, split } from 'shlex';
import { waitingRuns } from '../../apply/waiting.ts';
import { absolutePath } from '../../core/config.ts';
import { EXIT, InputError, orUndefined } from '../../core/errors.ts';
import { isFile } from '../../core/paths.ts';
import { makePrivateFolder } from '../../core/stored.ts';
import { count, grouped } from '../../core/text.ts';
import { currentProject } from '../../gemini/place.ts';
import { checkFlags } from '../../jobs/options.ts';
import { printErr, printJson, printOut } from '../../report/console.ts';
import { crontab } from '../../triggers/crontab.ts';
import { hasHook, installHook, removeHook } from '../../triggers/hook.ts';
import { recordedHooks, runningWatchers } from '../../triggers/installed.ts';
import { type Launch, launchOf, launchWarnings } from '../../triggers/launch.ts';
import { launchd } from '../../triggers/launchd.ts';
import { requestsToday } from '../../triggers/ledger.ts';
import { logPaths } from '../../triggers/log.ts';
import { lastScheduledRun } from '../../triggers/schedule.ts';
import { describeWaiting } from '../applied.ts';
import { givenOptions } from '../declare.ts';
import type { TriggerFlags } from '../flags.ts';
import { checkType } from '../target-type.ts';

const systemScheduler = process.platform === 'darwin' ? launchd : crontab;

export async function hookInstall(repo: string | undefined, command: Command): Promise<number> {
  printOut(`Hook installed: ${await installHook(absolutePath(repo ?? '.'), launchFor(command, []))}`);
  printWhatFollows(command.opts());
  return EXIT.ok;
}

export async function hookRemove(repo: string | undefined): Promise<number> {
  printOut(
    (await removeHook(absolutePath(repo ?? '.'))) ? 'Hook removed.' : 'No hook of gemini-evolve is installed there.',
  );
  return EXIT.ok;
}

export async function cronInstall(command: Command): Promise<number> {
  const { interval = 24 } = command.opts<TriggerFlags>();
  const place = await systemScheduler.install(launchFor(command, ['--every', String(interval)]));
  printOut(`Schedule installed in ${place}: every ${count(interval, 'hour')}.`);
  printWhatFollows(command.opts());
  return EXIT.ok;
}

export async function cronStatus(): Promise<number> {
  const hours = await systemScheduler.interval();
  printOut(
    hours
      ? `Installed: every ${count(hours, 'hour')}`
      : 'Not installed. "gemini-evolve trigger cron-install" installs it.',
  );
  if (hours || lastScheduledRun()) printOut(`Last run: ${describeLastRun()}`);
  if (hours) printOut(`Log: ${logPaths().decisions}`);
  return EXIT.ok;
}

export async function status({ json }: { json?: boolean }): Promise<number> {
  const repositories = [...new Set([...recordedHooks(), currentProject() ?? []].flat())];
  const hooked = await Promise.all(repositories.map((root) => hasHook(root).catch(() => false)));
  const hooks = repositories.filter((_, at) => hooked[at]);
  // Where there is no cron, there is no schedule.
  const hours = await systemScheduler.interval().catch(() => undefined);
  const [watchers, waiting, requests] = [runningWatchers(), waitingRuns(), requestsToday()];
  if (json) {
    const watching = watchers.map(({ pid, folder }) => ({ pid, folder }));
    printJson({
      schedule_hours: hours ?? null,
      hooks,
      watchers: watching,
      requests_today: requests,
      waiting: waiting.map(({ id, target }) => ({ run: id, target_path: target })),
    });
    return EXIT.ok;
  }
  const printList = (title: string, lines: string[]) =>
    printOut(`${title}:${lines.map((line) => `\n  ${line}`).join('') || ' none'}`);
  printList('Schedule', hours ? [`every ${count(hours, 'hour')}; last run: ${describeLastRun()}`] : []);
  printList('Hooks', hooks);
  printList(
    'Watchers',
    watchers.map(({ pid, folder }) => `process ${pid}, on ${folder}`),
  );
  printOut(`Requests of unattended runs in the last 24 hours: ${grouped(requests)}`);
  printList('Results that wait', waiting.map(describeWaiting));
  printOut(`Log: ${logPaths().decisions}`);
  return EXIT.ok;
}

function describeLastRun(): string {
  const last = lastScheduledRun();
  return last ? `${new Date(last.startedAt).toISOString().slice(0, 19)}Z, ${last.result}` : 'none yet';
}

export async function cronRemove(): Promise<number> {
  printOut((await systemScheduler.remove()) ? 'Schedule removed.' : 'No schedule is installed.');
  return EXIT.ok;
}

/** `trigger run`, with every option that this command was given. */
function launchFor(command: Command, more: string[]): Launch {
  const flags = command.opts<TriggerFlags>();
  checkFlags(flags);
  checkType(flags.type);
  if (flags.evalDataset && !isFile(absolutePath(flags.evalDataset)))
    throw new InputError(`--eval-dataset ${flags.evalDataset} is not a file. Check the path.`);
  makePrivateFolder(dirname(logPaths().errors));
  const given = givenOptions(command).filter((name) => name !== 'interval');
  const args = given.flatMap((name) => {
    const value = command.getOptionValue(name);
    const flag =
      command.options.find((option) => option.attributeName() === name && option.negate === (value === false))?.long ??
      '';
    return typeof value === 'boolean' ? [flag] : [value].flat().map((one) => `${flag}=${spelled(name, one)}`);
  });
  return launchOf(
    fileURLToPath(new URL('../main.js', import.meta.url)),
    ['trigger', 'run', ...more, ...args],
    agentOf(flags),
  );
}

/** A parsed value as it must be typed to mean the same in any folder. */
function spelled(name: string, value: string | number): string {
  if (name === 'output' || name === 'evalDataset') return absolutePath(String(value));
  if (name === 'maxSize') return `${value}B`;
  if (name === 'cooldown') return `${value}s`;
  if (name !== 'agentCommand') return String(value);
  const [program = '', ...args] = split(String(value));
  return shellLine([program.includes('/') ? absolutePath(program) : program, ...args]);
}

function agentOf({ agentCommand = 'gemini' }: TriggerFlags): string {
  const program = orUndefined(() => split(agentCommand)[0]);
  if (!program) throw new InputError('--agent-command has an unclosed quote. Close it.');
  return program;
}

function printWhatFollows(flags: TriggerFlags): void {
  printOut(
    flags.apply
      ? 'An accepted result is written to its file, with a backup.'
      : 'An accepted result waits for "gemini-evolve apply".',
  );
  printOut(`Log: ${logPaths().decisions}`);
  for (const warning of launchWarnings(agentOf(flags))) printErr(`Note: ${warning}`, 'yellow');
}
