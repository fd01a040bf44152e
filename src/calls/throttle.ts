import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { CallResult, Fault } from '../core/transcript.ts';
import { Pace } from './pace.ts';

export interface Clock {
  now(): number;
  wait(ms: number, signal: AbortSignal): Promise<unknown>;
}

const REAL_TIME: Clock = { now: () => Date.now(), wait: (ms, signal) => sleep(ms, undefined, { signal }) };
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 60_000;
const RATE_LIMIT_DELAY_MS = 5000;
/** A rate limit that states at least this wait is one of requests a minute. A shorter one is a busy service. */
const PER_MINUTE_FROM_MS = 1000;

/** Limits the calls in flight, and their pace. Both fall when the service pushes back, and creep up while it answers. */
export class Throttle {
  readonly #limit: LimitFunction;
  readonly #most: number;
  readonly #signal: AbortSignal;
  readonly #clock: Clock;
  readonly #pace = new Pace();
  #pause: Promise<unknown> = Promise.resolve();
  #answered = 0;

  constructor(concurrency: number, signal: AbortSignal, clock = REAL_TIME) {
    this.#limit = pLimit(concurrency);
    this.#most = concurrency;
    this.#signal = signal;
    this.#clock = clock;
  }

  /** Makes a call when its turn has come, and learns from how it went. */
  run<T extends { result?: CallResult }>(call: () => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      await this.#awaitTurn();
      const startedAt = this.#clock.now();
      const end = await call();
      if (end.result) this.#learnFrom(end.result, startedAt);
      return end;
    });
  }

  /** Waits before a retry, the longer the more often it failed. `holdAll` makes every other call wait as well. */
  backOff(fault: Fault, failures: number, holdAll: boolean): Promise<unknown> {
    const first = fault.cause === 'rate-limit' && !fault.retryAfterMs ? RATE_LIMIT_DELAY_MS : FIRST_DELAY_MS;
    const base = Math.max(fault.retryAfterMs ?? 0, Math.min(LONGEST_DELAY_MS, first * 2 ** (failures - 1)));
    // Jitter moves no result, so it needs no seed.
    const done = this.#wait(base * (1 + Math.random() / 4));
    if (holdAll) {
      this.#slowDown();
      this.#pause = Promise.all([this.#pause, done]);
    }
    return done;
  }

  /** A pause that begins while a call waits for its start holds that call too. */
  async #awaitTurn(): Promise<void> {
    for (let pause: Promise<unknown> | undefined; pause !== this.#pause; ) {
      pause = this.#pause;
      await pause;
      const delay = pause === this.#pause ? this.#pace.delayAt(this.#clock.now()) : 0;
      if (delay) await this.#wait(delay);
    }
  }

  #learnFrom(result: CallResult, startedAt: number): void {
    if ('fault' in result) {
      const { cause, retryAfterMs = 0 } = result.fault;
      if (cause === 'rate-limit' && retryAfterMs >= PER_MINUTE_FROM_MS) this.#pace.noteRefusal(startedAt);
      return;
    }
    this.#pace.noteAnswer(startedAt, result.transcript.requests);
    if (!result.transcript.throttled) {
      this.#speedUp();
      return;
    }
    this.#pace.noteRefusal(startedAt);
    this.#slowDown();
  }

  #speedUp(): void {
    if (++this.#answered <= 2 * this.#limit.concurrency) return;
    this.#answered = 0;
    this.#limit.concurrency = Math.min(this.#most, this.#limit.concurrency + 1);
  }

  #slowDown(): void {
    this.#answered = 0;
    this.#limit.concurrency = Math.ceil(this.#limit.concurrency / 2);
  }

  #wait(ms: number): Promise<unknown> {
    return this.#clock.wait(ms, this.#signal).catch(() => {});
  }
}
