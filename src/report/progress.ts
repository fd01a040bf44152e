import yoctoSpinner from 'yocto-spinner';
import { atExit } from '../core/shutdown.ts';
import type { Split } from '../core/task.ts';
import { count, grouped, printable } from '../core/text.ts';
import type { Event } from '../jobs/events.ts';
import { printErr } from './console.ts';

/** Off a terminal, a long stage reports after this many calls. */
const CALLS_PER_LINE = 20;

export function describeSplit({ train, val, holdout }: Record<Split, number>): string {
  return `train=${train} val=${val} holdout=${holdout}`;
}

/** Progress on stderr: plain lines, and on a terminal a live one below them. */
export class Progress {
  readonly #spinner = process.stderr.isTTY ? yoctoSpinner({ stream: process.stderr, handleSignals: false }) : undefined;
  readonly #forget = atExit(() => this.#spinner?.stop());
  #stage = '';
  #spent = 0;
  #reported = 0;
  #cap = 0;

  readonly show = (event: Event): void => {
    if (event.type === 'plan') {
      this.#cap = event.mostCalls;
      this.line(
        [
          `Target: ${event.target}`,
          ...event.steps.map((step) => `  ${step}`),
          `  at most ${count(event.mostCalls, 'call')}`,
        ].join('\n'),
      );
    } else if (event.type === 'started') {
      if (event.resumed) this.line(`Resuming run ${event.run.id}`);
    } else if (event.type === 'tasks') {
      this.line(`Tasks: ${describeSplit(event.sizes)}`);
    } else if (event.type === 'notice') {
      this.line(`Note: ${event.text}`, 'yellow');
    } else if (event.type === 'stage') {
      this.#stage = event.text;
      this.#report();
    } else {
      this.#spent = event.spent;
      if (this.#spinner) this.live(this.#calls);
      else if (this.#spent - this.#reported >= CALLS_PER_LINE) this.#report('…');
    }
  };

  line(text: string, style?: 'yellow'): void {
    const wasLive = this.#spinner?.isSpinning;
    this.#spinner?.stop();
    printErr(text, style);
    if (wasLive) this.#spinner?.start();
  }

  /** Sets the live line, where there is one. */
  live(text: string): void {
    if (!this.#spinner) return;
    this.#spinner.text = printable(text);
    if (!this.#spinner.isSpinning) this.#spinner.start();
  }

  /** Takes the live line away while a question is asked. */
  async paused<T>(work: () => Promise<T>): Promise<T> {
    this.#spinner?.stop();
    return work();
  }

  stop(): void {
    this.#spinner?.stop();
    this.#forget();
  }

  get #calls(): string {
    return `${grouped(this.#spent)}/${grouped(this.#cap)} calls`;
  }

  #report(text = this.#stage): void {
    this.#reported = this.#spent;
    this.line(`[${this.#calls}] ${text}`);
    this.live(this.#calls);
  }
}
