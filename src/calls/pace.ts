import { mean, sum } from '../core/lists.ts';

const MINUTE_MS = 60_000;
/** It stays this far under the limit that it has met, and goes down by as much if that is not enough. */
const MARGIN = 0.9;
/** After this many minutes without a refusal it tries a little faster, in case the refusal was no fixed limit. */
const PROBE = { afterMinutes: 3, by: 1.15 };

/** Learns a limit on requests a minute from the service's refusals, and spaces calls out to stay under it. */
export class Pace {
  readonly #answered: { startedAt: number; requests: number }[] = [];
  #perMinute?: number;
  #refusedAt?: number;
  #changedAt = Number.NEGATIVE_INFINITY;
  #nextStart = 0;

  /** Books a start, and says how long to wait for it. */
  delayAt(now: number): number {
    this.#learn(now);
    if (!this.#perMinute) return 0;
    const start = Math.max(now, this.#nextStart);
    this.#nextStart = start + (this.#requestsPerCall * MINUTE_MS) / this.#perMinute;
    return start - now;
  }

  noteAnswer(startedAt: number, requests: number): void {
    this.#answered.push({ startedAt, requests });
  }

  /** A call that started before the last change of pace says nothing of the new one. */
  noteRefusal(startedAt: number): void {
    if (startedAt >= this.#changedAt) this.#refusedAt ??= startedAt;
  }

  /** Done only when the next call starts: by then, those that were in flight at the refusal are counted. */
  #learn(now: number): void {
    const refusedAt = this.#refusedAt;
    if (refusedAt !== undefined) {
      const passed = sum(
        this.#answered.flatMap(({ startedAt, requests }) => (startedAt > refusedAt - MINUTE_MS ? requests : [])),
      );
      this.#perMinute = Math.max(1, MARGIN * (this.#perMinute ?? Math.max(passed, 2)));
      this.#refusedAt = undefined;
      this.#changedAt = now;
    } else if (this.#perMinute && now > this.#changedAt + PROBE.afterMinutes * MINUTE_MS) {
      this.#perMinute *= PROBE.by;
      this.#changedAt = now;
    }
  }

  get #requestsPerCall(): number {
    return Math.max(1, mean(this.#answered.slice(-10).map(({ requests }) => requests)));
  }
}
