import { setMaxListeners } from 'node:events';
import { settleAll } from '../core/errors.ts';
import { fingerprint } from '../core/text.ts';
import type { Agent, AgentRequest, Fault, Outcome, Role, Transcript } from './agent.ts';
import { BudgetSpent, isFinal, ServiceStop, stopFor } from './stops.ts';
import { Throttle, type Wait } from './throttle.ts';

export interface Call {
  request: AgentRequest;
  /** What makes two calls the same, for the journal. */
  identity: unknown;
  /** Takes over if the request's model, a default, proves unavailable. */
  fallbackModel?: string;
}

export type CallRecord = Outcome | { abandoned: true };

export interface Usage {
  calls: number;
  byRole: Partial<Record<Role, number>>;
  /** Calls that the service failed. They are part of `calls`. */
  failed: number;
  requests: number;
  tokens: number;
}

/** A limit on API requests that reaches beyond one run. */
export interface Meter {
  /** Why no more may be made now, if none may. */
  refusal(): string | undefined;
  record(requests: number): void;
}

export interface SchedulerOptions {
  agent: Agent;
  journal: { read(key: string): CallRecord[]; append(key: string, record: CallRecord): void };
  concurrency: number;
  onUsage(usage: Usage): void;
  onNotice(text: string): void;
  meter?: Meter;
  wait?: Wait;
}

const ATTEMPTS = { trial: 6, helper: 10 };
/** After so many failures in a row the service is probed one call at a time; after so many probes it is down. */
const OUTAGE = { suspected: 8, probes: 7 };
/** How long calls in flight may take to finish, and be saved, once the run has stopped. */
const GRACE_MS = 8000;

class GaveUp extends Error {
  constructor(
    readonly key: string,
    readonly stop: ServiceStop,
  ) {
    super(stop.message);
  }
}

/** Every model call passes here, to be counted, capped, retried and journalled. */
export class Scheduler {
  readonly usage: Usage = { calls: 0, byRole: {}, failed: 0, requests: 0, tokens: 0 };
  /** The total of calls that may be reached for now. A stage lowers it to leave later ones their share. */
  limit = Number.POSITIVE_INFINITY;
  readonly #options: SchedulerOptions;
  readonly #throttle: Throttle;
  readonly #stopped = new AbortController();
  readonly #killed = new AbortController();
  readonly #asked = new Map<string, number>();
  readonly #modelsThatAnswered = new Set<string>();
  readonly #unavailable = new Set<string>();
  #inFlight = 0;
  #failuresInARow = 0;

  constructor(options: SchedulerOptions) {
    this.#options = options;
    setMaxListeners(0, this.#stopped.signal, this.#killed.signal);
    this.#throttle = new Throttle(options.concurrency, this.#stopped.signal, options.wait);
  }

  get remaining(): number {
    return this.limit - this.usage.calls;
  }

  async call(call: Call): Promise<Transcript> {
    const [transcript] = await this.callAll([call], 0);
    return transcript as Transcript;
  }

  /** Up to `mayLose` calls that fail on every attempt come back undefined, so one odd task cannot block a run. */
  async callAll(calls: Call[], mayLose: number): Promise<(Transcript | undefined)[]> {
    const lost: GaveUp[] = [];
    const keep = (error: unknown) => {
      if (!(error instanceof GaveUp)) throw error;
      lost.push(error);
      return undefined;
    };
    const transcripts = await settleAll(calls.map((call) => this.#answer(call).catch(keep))).catch((error) => {
      throw this.#stopped.signal.reason ?? error;
    });
    if (lost.length > mayLose) throw lost[0]?.stop;
    for (const { key, message } of lost) {
      this.#options.journal.append(key, { abandoned: true });
      this.#options.onNotice(`One trial is left out. ${message}`);
    }
    return transcripts;
  }

  async #answer(call: Call): Promise<Transcript | undefined> {
    const { role, model } = call.request;
    const key = this.#keyOf(call);
    for (const record of this.#options.journal.read(key)) {
      if ('abandoned' in record) return undefined;
      this.#count(role, record);
      if ('transcript' in record) return record.transcript;
    }

    let attemptsLeft = 'trial' in call.request ? ATTEMPTS.trial : ATTEMPTS.helper;
    for (let failures = 1; ; failures++) {
      const { outcome, used, retry } = await this.#throttle.run(() => this.#attempt(call, key, failures));
      if ('transcript' in outcome) return outcome.transcript;
      const { cause } = outcome.fault;
      // A rate limit says nothing of this call; a time-out is slow to repeat.
      attemptsLeft -= cause === 'rate-limit' ? 0 : cause === 'timeout' ? 2 : 1;
      if (attemptsLeft <= 0) throw new GaveUp(key, stopFor(outcome.fault, used ?? model));
      await retry;
    }
  }

  /** Runs inside the throttle, so that a stop or a pause holds before the next call starts. */
  async #attempt(call: Call, key: string, failures: number) {
    const { agent, journal, meter } = this.#options;
    const { request, fallbackModel } = call;
    this.#stopped.signal.throwIfAborted();
    if (this.#inFlight >= this.remaining) throw new BudgetSpent();
    const used = fallbackModel && this.#unavailable.has(request.model) ? fallbackModel : request.model;
    this.#inFlight++;
    try {
      const refusal = meter?.refusal();
      if (refusal) throw new ServiceStop(refusal, true);
      const outcome = await agent.run({ ...request, model: used }, this.#killed.signal);
      meter?.record(Math.max(1, requestsOf(outcome)));
      if ('fault' in outcome) this.#killed.signal.throwIfAborted();
      journal.append(key, outcome);
      this.#count(request.role, outcome);
      if ('fault' in outcome) return { outcome, used, retry: this.#react(outcome.fault, call, used, failures) };
      this.#failuresInARow = 0;
      if (outcome.transcript.throttled) this.#throttle.slowDown();
      else this.#throttle.speedUp();
      this.#modelsThatAnswered.add(used);
      return { outcome, used };
    } catch (error) {
      this.#stop(error);
      throw this.#stopped.signal.reason;
    } finally {
      this.#inFlight--;
    }
  }

  /** Throws if the fault ends the run; otherwise gives what to wait for before the retry. */
  #react(fault: Fault, { fallbackModel }: Call, model: string, failures: number): Promise<unknown> | undefined {
    const neverOpen = fault.cause === 'model' || (fault.cause === 'quota' && !this.#modelsThatAnswered.has(model));
    if (neverOpen && fallbackModel && fallbackModel !== model) {
      if (!this.#unavailable.has(model))
        this.#options.onNotice(`${model} is not available; using ${fallbackModel} instead.`);
      this.#unavailable.add(model);
      return undefined;
    }
    const inARow = ++this.#failuresInARow;
    if (isFinal(fault) || inARow >= Math.max(OUTAGE.suspected, this.#options.concurrency) + OUTAGE.probes)
      throw stopFor(fault, model);
    const holdAll = fault.cause === 'rate-limit' || inARow >= OUTAGE.suspected;
    const { ms, done } = this.#throttle.backOff(fault, Math.max(failures, inARow - OUTAGE.suspected), holdAll);
    if (inARow === 1 && holdAll)
      this.#options.onNotice(`Rate limited: waiting ${Math.ceil(ms / 1000)} s, with fewer calls at once.`);
    if (inARow === OUTAGE.suspected)
      this.#options.onNotice(`Calls are failing (${fault.message}); retrying more slowly.`);
    return done;
  }

  #stop(reason: unknown): void {
    if (this.#stopped.signal.aborted) return;
    this.#stopped.abort(reason);
    setTimeout(() => this.#killed.abort(reason), GRACE_MS).unref();
  }

  /** The n-th ask of the same call has its own key, so a replay meets each repeat again. */
  #keyOf({ request, identity }: Call): string {
    const hash = fingerprint([request.role, request.model, identity]);
    const nth = this.#asked.get(hash) ?? 0;
    this.#asked.set(hash, nth + 1);
    return `${hash}.${nth}`;
  }

  #count(role: Role, outcome: Outcome): void {
    const { usage } = this;
    usage.calls++;
    usage.byRole[role] = (usage.byRole[role] ?? 0) + 1;
    usage.requests += requestsOf(outcome);
    if ('fault' in outcome) usage.failed++;
    else usage.tokens += outcome.transcript.tokens;
    this.#options.onUsage(usage);
  }
}

function requestsOf(outcome: Outcome): number {
  return 'fault' in outcome ? outcome.fault.requests : outcome.transcript.requests;
}
