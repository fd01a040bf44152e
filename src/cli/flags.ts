import { type Command, Option } from 'commander';
import type { Flags } from '../jobs/defaults.ts';
import { DEFAULTS } from '../jobs/defaults.ts';
import { bytes, collect, percent, seconds, text, wholeNumber } from './values.ts';

export interface TriggerFlags extends Flags {
  dailyRequests: number;
  cooldown: number;
  dir?: string;
  debounce?: number;
  interval?: number;
  commit?: string;
  every?: number;
}

export function typeOption(fallback: string): Option {
  return new Option('--type <type>', `instructions, commands or skills (${fallback})`);
}

export function wantOption(): Option {
  return new Option('--want <text>', 'a rule that you want kept, in your own words; repeatable').argParser(collect);
}

/** Triggers have `--daily-requests` in its place. */
export function maxRequestsOption(): Option {
  return new Option('--max-requests <n>', 'stop, to be resumed, before more API requests than this').argParser(
    wholeNumber(1, 10_000_000),
  );
}

export function withSearchFlags(command: Command): Command {
  return command
    .optionsGroup('Search:')
    .option('--apply', 'write an accepted result to the file, with a backup')
    .option('--dry-run', 'check the file and the tasks, and stop before the search')
    .addOption(
      new Option('--goal <goal>', 'a better text, or a shorter one that does as well (improve)').choices([
        'improve',
        'shrink',
      ]),
    )
    .option('--engine <engine>', 'gepa or ga (gepa)')
    .addOption(
      new Option('--gepa-budget <size>', 'at most 200, 400 or 1,000 calls (light)').choices([
        'light',
        'medium',
        'heavy',
      ]),
    )
    .option('--reflection-model <model>', "the model that reflects on failures (the judge's)", text)
    .addOption(
      new Option('-g, --generations <n>', `of the GA (${DEFAULTS.generations})`)
        .env('GEMINI_EVOLVE_GENERATIONS')
        .argParser(wholeNumber(1, 1000)),
    )
    .addOption(
      new Option('-p, --population <n>', `mutations in each generation (${DEFAULTS.population})`)
        .env('GEMINI_EVOLVE_POPULATION')
        .argParser(wholeNumber(1, 100)),
    )
    .optionsGroup('Gates:')
    .option('--max-size <KB>', 'the largest result (15; for a command 5)', bytes)
    .option(
      '--max-growth <percent>',
      `of the file's size, taken as at least 1 KB (${DEFAULTS.maxGrowth})`,
      percent(10_000),
    )
    .option(
      '--min-improvement <percent>',
      `of the mended rules' old score (${DEFAULTS.minImprovement})`,
      percent(10_000),
    )
    .option('--max-loss <points>', `the most that --goal shrink may lose (${DEFAULTS.maxLoss})`, percent(100));
}

export function withTrialFlags(command: Command): Command {
  return command
    .optionsGroup('Tasks:')
    .addOption(
      new Option(
        '--eval-source <source>',
        'session learns from your chats (stored tasks, and synthetic ones for the other rules)',
      ).choices(['synthetic', 'session', 'golden']),
    )
    .option('--eval-dataset <file>', 'your own tasks: JSONL, JSON, YAML, CSV or TSV', text)
    .option('--dataset-size <n>', 'how many tasks to generate or mine (four for each rule)', wholeNumber(1, 1000))
    .option('--save-tasks', "add this run's tasks to those that are stored with the target")
    .option('--llm-judge', 'have the judge grade rows with checks too')
    .option('--no-llm-judge', 'grade rows without checks by keyword overlap')
    .optionsGroup('Trials:')
    .option('--model <model>', "the model that answers tasks (the one in your settings, else the mutator's)", text)
    .addOption(
      new Option(
        '--approval-mode <mode>',
        'default lets a task about an action edit a copy and call a shell that never runs (plan; with --want or chats, default)',
      ).choices(['plan', 'default']),
    )
    .option('--capture-trace', 'record tool calls, for reflection and the judge')
    .option('--no-deploy-mode', 'put the text in the prompt instead of in its file')
    .option('--allow-tool <name>', 'let trials use one more tool; repeatable', collect)
    .option('--no-mcp', 'start no MCP server, even for --allow-tool')
    .option(
      '--allow-edits',
      'let the agent write files in a copy of the project. Risk: a "command" check then runs code that the model wrote, with your rights and network',
    )
    .option(
      '--agent-command <command>',
      'use another agent CLI, with the prompt on stdin or at {prompt}. Our deny policy does not bind it',
      text,
    )
    .optionsGroup('Calls and output:')
    .option('--max-calls <n>', 'cap on the calls that you pay for; --resume can raise it', wholeNumber(1, 10_000_000))
    .option('--concurrency <n>', `calls at once (${DEFAULTS.concurrency})`, wholeNumber(1, 64))
    .option('--timeout <seconds>', `for one call (${DEFAULTS.timeout})`, seconds(0.1))
    .option('--seed <n>', 'for the random choices of the search (a new one each run)', wholeNumber(0, 2 ** 32))
    .addOption(
      new Option('-o, --output <folder>', `where results go (${DEFAULTS.output})`)
        .env('GEMINI_EVOLVE_OUTPUT')
        .argParser(text),
    )
    .option('--json', 'print only the result, as JSON');
}
