import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { declare, exitingWith, givenOptions, withExamples } from './declare.ts';
import { maxRequestsOption, typeOption, wantOption, withSearchFlags, withTrialFlags } from './flags.ts';
import { declareRepo } from './repo-program.ts';
import { declareTriggers } from './trigger-program.ts';
import { score, seconds, text, wholeNumber } from './values.ts';

/** Only declares flags. Each command's code loads when it runs, which keeps `--help` quick. */
export function buildProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('gemini-evolve')
    .description(
      'Find which rules of a GEMINI.md, a command or a skill the agent breaks, mend them, and prove it on unseen tasks.',
    )
    .version(`gemini-evolve, version ${version}`, '--version', 'print the version')
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  withExamples(program, ['eval', 'evolve --want "stop using any"', 'apply']);

  const evolve = declare(
    program,
    'evolve [target]',
    "find the rules that the agent breaks, and mend them (this project's file, else the global one)",
    'evolve GEMINI.md',
    'evolve ~/.gemini/GEMINI.md --want "stop using any" --apply',
    'evolve ~/.gemini/GEMINI.md --eval-source session',
  );
  withTrialFlags(withSearchFlags(evolve.addOption(wantOption())))
    .addOption(maxRequestsOption())
    .option('--resume [run]', 'go on with a stopped run (the latest), repeating no finished call')
    .action(
      exitingWith(async (path, flags) => (await import('./commands/evolve.ts')).run(path, flags, givenOptions(evolve))),
    );

  const all = declare(
    program,
    'evolve-all',
    'evolve every target of one type',
    'evolve-all --type commands --max-calls 600',
  );
  withTrialFlags(withSearchFlags(all.addOption(typeOption('instructions'))))
    .addOption(maxRequestsOption())
    .action(exitingWith(async (flags) => (await import('./commands/evolve-all.ts')).run(flags)));

  const evaluate = declare(
    program,
    'eval [target]',
    'show which rules hold, alone or against another version',
    'eval GEMINI.md --against git:HEAD',
  )
    .addOption(wantOption())
    .option('--against <version>', 'none, a file or git:REV', text)
    .option('--repeat <n>', 'trials of each task, which shows the flaky ones (1)', wholeNumber(1, 100))
    .option('--min-score <points>', 'exit with 1 under this score', score)
    .option('--markdown <file>', 'write a summary for a pull request', text);
  withTrialFlags(evaluate)
    .addOption(maxRequestsOption())
    .option('--resume [run]', 'go on with a stopped evaluation (the latest)')
    .action(
      exitingWith(async (path, flags) => (await import('./commands/eval.ts')).run(path, flags, givenOptions(evaluate))),
    );

  declare(program, 'discover', 'list the files that can evolve', 'discover --type skills')
    .addOption(typeOption('all'))
    .option('--json', 'print the list as JSON')
    .action(exitingWith(async (flags) => (await import('./commands/discover.ts')).run(flags)));

  declare(
    program,
    'lint [target...]',
    'find what is stale or does not load, with no model call',
    'lint',
    'lint GEMINI.md',
  )
    .option('--json', 'print the files and the findings as JSON')
    .action(exitingWith(async (paths, flags) => (await import('./commands/lint.ts')).run(paths, flags)));

  declare(program, 'runs [target]', 'list past runs', 'runs ~/.gemini/GEMINI.md')
    .option('--json', 'print the list as JSON')
    .action(exitingWith(async (path, flags) => (await import('./commands/runs.ts')).run(path, flags)));

  declare(
    program,
    'show [run]',
    "print a past run's diff and rule table (the latest)",
    'show global/20270102_093000 --open',
  )
    .option('--open', 'open its report in the browser')
    .option('--json', 'print its metrics as JSON')
    .action(exitingWith(async (run, flags) => (await import('./commands/show.ts')).run(run, flags)));

  declare(
    program,
    'apply [run]',
    'write an accepted result (the latest of this project or your home)',
    'apply',
    'apply global/20270102_093000 --pick',
  )
    .option('--pick', 'go through the changes one by one')
    .option('--merge', 'merge with the edits that you made since the run')
    .action(exitingWith(async (run, flags) => (await import('./commands/apply.ts')).run(run, flags)));

  declare(
    program,
    'rollback <target>',
    'restore a file to before its last apply',
    'rollback ~/.gemini/GEMINI.md',
  ).action(exitingWith(async (path) => (await import('./commands/rollback.ts')).run(path)));

  declare(
    program,
    'doctor [target]',
    'check the agent, the login and the models, and that the agent reads a staged file',
    'doctor',
    'doctor ~/.codex/AGENTS.md --agent-command "codex exec --skip-git-repo-check -"',
  )
    .option('--agent-command <command>', 'check another agent CLI instead of Gemini CLI', text)
    .option('--model <model>', 'the model that answers tasks', text)
    .option('--reflection-model <model>', 'the model that reflects on failures', text)
    .option('--timeout <seconds>', 'for one call (90)', seconds(0.1))
    .action(exitingWith(async (path, flags) => (await import('./commands/doctor.ts')).run(path, flags)));

  declareTriggers(program);
  declareRepo(program);
  return program;
}
