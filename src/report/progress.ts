import yoctoSpinner from 'yocto-spinner';
import { atExit } from '../core/shutdown.ts';
import type { Split } from '../core/task.ts';
import { count, grouped, printable } from '../core/text.ts';
import type { Cost, Event } from '../jobs/events.ts';
import { printErr } from './console.ts';

/** Off a terminal, a long stage reports after this many calls. */
const CALLS_PER_LINE = 20;

const CALLS_TO_TIME = 8;

function describeEstimate({ likelyCalls: [sound, mending], mostCalls, requestsPerCall, mostRequests }: Cost): string[] {
  const about = (calls: number) => {
    const requests = Math.round(calls * requestsPerCall);
    return `${count(requests, 'request')}${requests === calls ? '' : ` (${count(calls, 'call')})`}`;
  };
  return [
    `a run likely takes ${about(sound)}${mending > sound ? `, or ${about(mending)} if it has rules to mend` : ''}`,
    `at most ${count(mostCalls, 'call')} and ${count(mostRequests, 'request')}`,
  ];
}

export function describeSplit({ train, val, holdout }: Record<Split, number>): string {
  return `train=${train} val=${val} holdout=${holdout}`;
}

/** Progress on stderr: plain lines, and on a terminal a live one below them. */
export class Progress {
  readonly #spinner = process.stderr.isTTY ? yoctoSpinner({ stream: process.stderr, handleSignals: false }) : undefined;
  readonly #forget = atExit(() => this.#spinner?.stop());
  #stage = '';
  #isSearching = false;
  #spent = 0;
  #reported = 0;
  #cost?: Cost;
  /** When the first call of this sitting ended, and the calls spent by then. */
  #since?: { time: number; spent: number };

  readonly show = (event: Event): void => {
    if (event.type === 'plan') {
      this.#cost = event.cost;
      this.line(
        [
          `Target: ${event.target}`,
          ...[...event.steps, ...describeEstimate(event.cost)].map((step) => `  ${step}`),
        ].join('\n'),
      );
    } else if (event.type === 'estimate') {
      const [likely] = describeEstimate(event.cost);
      if (!this.#cost || likely !== describeEstimate(this.#cost)[0]) this.line(`With these rules, ${likely}`);
      this.#cost = event.cost;
    } else if (event.type === 'started') {
      if (event.resumed) this.line(`Resuming run ${event.run.id}`);
    } else if (event.type === 'tasks') {
      this.line(`Tasks: ${describeSplit(event.sizes)}`);
    } else if (event.type === 'notice') {
      this.line(`Note: ${event.text}`, 'yellow');
    } else if (event.type === 'stage') {
      this.#stage = event.text;
      this.#isSearching ||= Boolean(event.startsSearch);
      this.#report();
    } else {
      this.#spent = event.spent;
      this.#since ??= { time: Date.now(), spent: event.spent };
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
    return `${grouped(this.#spent)}/${grouped(this.#cost?.mostCalls ?? 0)} calls${this.#timeLeft}`;
  }

  /** At the pace so far, until the next of the likely ends. */
  get #timeLeft(): string {
    const timed = this.#spent - (this.#since?.spent ?? this.#spent);
    const ends = this.#cost ? [...this.#cost.likelyCalls.slice(Number(this.#isSearching)), this.#cost.mostCalls] : [];
    const end = ends.find((calls) => calls > this.#spent);
    if (!this.#since || !end || timed < CALLS_TO_TIME) return '';
    const seconds = (((Date.now() - this.#since.time) / timed) * (end - this.#spent)) / 1000;
    return `, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
  }

  #report(text = this.#stage): void {
    this.#reported = this.#spent;
    this.line(`[${this.#calls}] ${text}`);
    this.live(this.#calls);
  }
}
