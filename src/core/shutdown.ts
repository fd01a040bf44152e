import { EXIT, orUndefined } from './errors.ts';

/** Those that end a process and can be caught. Node keeps SIGUSR1 and SIGPROF for its debugger and profiler. */
const ENDING_SIGNALS = 'INT TERM HUP QUIT ABRT ALRM VTALRM USR2 TRAP SYS XCPU IO PWR STKFLT'.split(' ');

const cleanups = new Set<() => void>();
const ignored = new Set<string>();
let onSignal = (): void => process.exit(EXIT.interrupted);

process.on('exit', () => {
  // Last in, first out: children die before their folders go.
  for (const cleanup of [...cleanups].reverse()) orUndefined(cleanup);
});

/** Runs `cleanup` if the process ends before the returned function is called. */
export function atExit(cleanup: () => void): () => void {
  cleanups.add(cleanup);
  return () => cleanups.delete(cleanup);
}

export function exitOnSignals(): void {
  for (const signal of ENDING_SIGNALS.map((name) => `SIG${name}`))
    process.on(signal, () => ignored.has(signal) || onSignal());
}

export function outliveTerminal(): void {
  ignored.add('SIGHUP');
}

/** Lets a command that runs until told to stop end in its own way. A second signal exits at once. */
export function onFirstSignal(handler: () => void): void {
  const exit = onSignal;
  onSignal = () => {
    onSignal = exit;
    handler();
  };
}
