import type { Command } from 'commander';

/** Declares a command whose help ends with examples. */
export function declare(parent: Command, usage: string, description: string, ...examples: string[]): Command {
  return withExamples(parent.command(usage).description(description), examples);
}

export function withExamples(command: Command, examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExample${examples.length > 1 ? 's' : ''}:\n${examples.map((line) => `  gemini-evolve ${line}`).join('\n')}`,
  );
}

/** The names of the options that stand on the command line itself. */
export function givenOptions(command: Command): string[] {
  return Object.keys(command.opts()).filter((name) => command.getOptionValueSource(name) === 'cli');
}

/** Makes an action of a function that returns an exit code. */
export function exitingWith<Args extends unknown[]>(
  run: (...args: Args) => Promise<number>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await run(...args);
  };
}
