import { type Command, Option } from 'commander';
import { declare, exitingWith, withExamples } from './declare.ts';
import { typeOption, withSearchFlags, withTrialFlags } from './flags.ts';
import { seconds, text, wholeNumber } from './values.ts';

const MOST_HOURS = 24 * 366;

export function declareTriggers(program: Command): void {
  const trigger = withExamples(
    program.command('trigger').description('evolve unattended: after a chat, a commit or an interval'),
    ['trigger watch --apply'],
  );
  const round = () => import('./commands/trigger-round.ts');
  const install = () => import('./commands/trigger-install.ts');

  declare(trigger, 'status', "show every trigger, the day's requests and the results that wait", 'trigger status')
    .option('--json', 'print it as JSON')
    .action(exitingWith(async (flags) => (await install()).status(flags)));

  const watch = declare(trigger, 'watch', 'evolve when chats have gone quiet', 'trigger watch --debounce 120 --apply')
    .option('--dir <path>', 'the folder of session files (~/.gemini/tmp)', text)
    .option('--debounce <seconds>', 'how long they must be quiet (60)', seconds(0));
  guarded(watch, 'instructions').action(exitingWith(async (flags) => (await round()).watch(flags)));

  const hook = declare(
    trigger,
    'hook-install [repo]',
    'evolve the targets that a commit touched',
    'trigger hook-install ~/code/app',
  );
  guarded(hook, 'all').action(exitingWith(async (repo) => (await install()).hookInstall(repo, hook)));
  declare(trigger, 'hook-remove [repo]', 'remove that hook', 'trigger hook-remove ~/code/app').action(
    exitingWith(async (repo) => (await install()).hookRemove(repo)),
  );

  const cron = declare(
    trigger,
    'cron-install',
    'evolve on a schedule, with launchd or cron',
    'trigger cron-install --interval 48',
  ).option('--interval <hours>', 'between runs (24)', wholeNumber(1, MOST_HOURS));
  guarded(cron, 'instructions').action(exitingWith(async () => (await install()).cronInstall(cron)));
  declare(trigger, 'cron-status', 'show the schedule and its last run', 'trigger cron-status').action(
    exitingWith(async () => (await install()).cronStatus()),
  );
  declare(trigger, 'cron-remove', 'remove the schedule', 'trigger cron-remove').action(
    exitingWith(async () => (await install()).cronRemove()),
  );

  const run = declare(
    trigger,
    'run',
    'one unattended round now; the hook and the schedule call this',
    'trigger run --commit HEAD',
  )
    .option('--commit <rev>', 'only the targets that this commit touched', text)
    .option('--every <hours>', 'do nothing if the last such round was more recent', wholeNumber(1, MOST_HOURS));
  guarded(run, 'instructions; with --commit, all').action(exitingWith(async (flags) => (await round()).run(flags)));
}

function guarded(command: Command, types: string): Command {
  command
    .addOption(typeOption(types))
    .option('--daily-requests <n>', 'API requests of all unattended runs in 24 hours', wholeNumber(1, 10_000_000), 400)
    .addOption(
      new Option('--cooldown <time>', 'between runs on one target').argParser(withUnit).default(6 * 3600, '6h'),
    );
  return withTrialFlags(withSearchFlags(command));
}

/** A bare number is hours, as for `--interval`. */
function withUnit(value: string): number {
  return seconds(0)(/^[\d.]+$/.test(value) ? `${value}h` : value);
}
