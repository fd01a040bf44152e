#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EXIT, explain, InputError } from '../core/errors.ts';
import { sweepScratch } from '../core/scratch.ts';
import { exitOnSignals } from '../core/shutdown.ts';
import { buildProgram } from './program.ts';

exitOnSignals();
sweepScratch();
// A reader that has left, as `head` does, must not end a paid run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith('GEMINI_EVOLVE_') && !value?.trim()) delete process.env[name];
}

try {
  if (process.platform === 'win32') {
    throw new InputError(
      'gemini-evolve does not run on Windows itself. Install it, Node and Gemini CLI inside WSL ("wsl --install").',
    );
  }
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode && EXIT.badInput;
  } else {
    const { printErr } = await import('../report/console.ts');
    const { message, exitCode } = explain(error);
    printErr(`error: ${message}`, 'red');
    if (process.env.GEMINI_EVOLVE_DEBUG && error instanceof Error) printErr(error.stack ?? '');
    process.exitCode = exitCode;
  }
}
