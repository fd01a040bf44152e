import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Fault } from '../core/transcript.ts';

export type Wait = (ms: number, signal: AbortSignal) => Promise<void>;

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 60_000;
const RATE_LIMIT_DELAY_MS = 5000;

/** Limits the calls in flight. The limit halves when the service pushes back, and creeps up while it answers. */
export class Throttle {
  readonly #limit: LimitFunction;
  readonly #most: number;
  readonly #signal: AbortSignal;
  readonly #wait: Wait;
  #pause: Promise<unknown> = Promise.resolve();
  #answered = 0;

  constructor(concurrency: number, signal: AbortSignal, wait: Wait = (ms) => sleep(ms, undefined, { signal })) {
    this.#limit = pLimit(concurrency);
    this.#most = concurrency;
    this.#signal = signal;
    this.#wait = wait;
  }

  run<T>(call: () => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      await this.#pause;
      return call();
    });
  }

  speedUp(): void {
    if (++this.#answered <= 2 * this.#limit.concurrency) return;
    this.#answered = 0;
    this.#limit.concurrency = Math.min(this.#most, this.#limit.concurrency + 1);
  }

  slowDown(): void {
    this.#answered = 0;
    this.#limit.concurrency = Math.ceil(this.#limit.concurrency / 2);
  }

  /** Waits before a retry, the longer the more often it failed. `holdAll` makes every other call wait as well. */
  backOff(fault: Fault, failures: number, holdAll: boolean): { ms: number; done: Promise<unknown> } {
    const first = fault.cause === 'rate-limit' && !fault.retryAfterMs ? RATE_LIMIT_DELAY_MS : FIRST_DELAY_MS;
    const base = Math.max(fault.retryAfterMs ?? 0, Math.min(LONGEST_DELAY_MS, first * 2 ** (failures - 1)));
    // Jitter moves no result, so it needs no seed.
    const ms = base * (1 + Math.random() / 4);
    const done = this.#wait(ms, this.#signal).catch(() => {});
    if (holdAll) {
      this.slowDown();
      this.#pause = Promise.all([this.#pause, done]);
    }
    return { ms, done };
  }
}
