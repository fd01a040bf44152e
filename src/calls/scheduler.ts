import { setMaxListeners } from 'node:events';
import type { Agent } from '../agents/agent.ts';
import { ServiceStop, settleAll } from '../core/errors.ts';
import { counter, sum } from '../core/lists.ts';
import type { CallResult, Fault, Transcript } from '../core/transcript.ts';
import { emptyTranscript } from '../core/transcript.ts';
import { stopFor } from '../gemini/errors.ts';
import type { Budget } from './budget.ts';
import type { Call, CallRecord } from './call.ts';
import { unreadable } from './call.ts';
import { PROBE_PROMPT } from './helper-prompt.ts';
import { ModelTracker } from './model-choice.ts';
import { RequestCap } from './request-cap.ts';
import type { Clock } from './throttle.ts';
import { Throttle } from './throttle.ts';
import type { Attempt, Usage } from './usage.ts';
import { addAttempt, isPaid, noUsage, requestsOf } from './usage.ts';

/** A limit on API requests that reaches beyond one run. */
export interface RequestLimit {
  /** Why no more may be made now, if none may. */
  refusal(): string | undefined;
  record(requests: number): void;
}

export interface SchedulerOptions {
  agent: Agent;
  journal: { read(key: string): CallRecord[]; append(key: string, record: CallRecord): void };
  /** The attempts of earlier sittings of this run. */
  earlier: Attempt[];
  /** The most paid calls of the whole run. */
  cap: number;
  concurrency: number;
  onUsage(usage: Usage): void;
  onNotice(text: string): void;
  requestLimit?: RequestLimit;
  maxRequests?: number;
  clock?: Clock;
}

/** How often one call may meet each fault before it is given up. Any other fault stops the run at once. */
const TRIES: Partial<Record<Fault['cause'], number>> = {
  'rate-limit': Number.POSITIVE_INFINITY,
  service: 10,
  'token-refresh': 4,
  timeout: 3,
  empty: 3,
  unreadable: 3,
  'other-model': 2,
  rejected: 1,
};
/** After so many failures in a row, calls go one at a time; after so many, a probe decides whether the service is down. */
const IN_A_ROW = { slowDown: 8, probe: 14 };
const PROBE_TRIES = 4;
const MOST_FAILED_CONTROLS = 0.25;
/** How long calls in flight may take to finish, and be saved, once the run has stopped. */
const GRACE_MS = 8000;

/** A call that failed on every try. */
interface Exhausted {
  call: Call;
  fault: Fault;
}

/** Every model call passes here, to be counted, capped, retried and journalled. */
export class Scheduler {
  readonly usage = noUsage();
  readonly models = new ModelTracker();
  readonly #options: SchedulerOptions;
  readonly #throttle: Throttle;
  readonly #requestCap: RequestCap;
  readonly #stopped = new AbortController();
  readonly #killed = new AbortController();
  readonly #controls = { asked: 0, failed: 0 };
  #inFlight = 0;
  #failuresInARow = 0;
  #probe?: Promise<boolean>;

  constructor(options: SchedulerOptions) {
    this.#options = options;
    setMaxListeners(0, this.#stopped.signal, this.#killed.signal);
    this.#throttle = new Throttle(options.concurrency, this.#stopped.signal, options.clock);
    const used = sum(options.earlier.filter(isPaid).map(requestsOf));
    this.#requestCap = new RequestCap(options.maxRequests ?? Number.POSITIVE_INFINITY, used);
    for (const attempt of options.earlier) addAttempt(this.usage, attempt);
  }

  /**
   * A transcript for each call, in order; undefined for those that the budget did not pay for. A call that fails on
   * every try while the service answers others ends in a transcript that says so. A failing service throws.
   */
  async run(calls: Call[], budget: Budget): Promise<(Transcript | undefined)[]> {
    const paid = budget.allows(calls.length) ? calls : calls.slice(0, budget.left);
    budget.spend(paid.length);
    this.#controls.asked += paid.filter(({ isControl }) => isControl).length;
    try {
      const ends = await settleAll(paid.map((call) => this.#answer(call, budget)));
      const isOwnFailure = await this.#blameCalls(ends.filter(isExhausted));
      const transcripts = ends.map((end) => (!isExhausted(end) ? end : isOwnFailure ? this.#giveUp(end) : undefined));
      if (transcripts.includes(undefined)) budget.markRanOut();
      return calls.map((_, at) => transcripts[at]);
    } catch (error) {
      throw this.#stop(error);
    }
  }

  async #answer(call: Call, budget: Budget): Promise<Transcript | Exhausted | undefined> {
    for (const record of this.#options.journal.read(call.key)) {
      if ('gaveUp' in record) return emptyTranscript(record.gaveUp);
      if ('transcript' in record) {
        this.models.check(call.request, record.transcript);
        return record.transcript;
      }
      budget.spend(Number(isPaid(record)));
    }

    const timesMet = counter();
    for (let failures = 1; ; failures++) {
      const { result, pause } = await this.#throttle.run(() => this.#tryOnce(call, failures));
      if (!result || 'transcript' in result) return result?.transcript;
      const { cause } = result.fault;
      budget.spend(Number(isPaid(result)));
      // A rewrite is not worth a second call: the search asks for another anyway.
      const tries = cause === 'unreadable' && !call.reply?.needed ? 1 : (TRIES[cause] ?? Number.POSITIVE_INFINITY);
      if (timesMet(cause) + 1 >= tries) return { call, fault: result.fault };
      await pause;
    }
  }

  /** Runs inside the throttle, so that a stop or a pause holds before the next call starts. */
  async #tryOnce(call: Call, failures: number): Promise<{ result?: CallResult; pause?: Promise<unknown> }> {
    try {
      await this.#probe;
      const model = this.models.modelFor(call.request, call.fallbackModel);
      const result = await this.#send({ ...call, request: { ...call.request, model } });
      if (!result || 'transcript' in result || this.#fallsBack(result.fault, model, call.fallbackModel))
        return { result };
      const { fault } = result;
      if (!TRIES[fault.cause] || (fault.cause === 'token-refresh' && !this.models.hasAnswered))
        throw stopFor(fault, model);
      if (fault.cause === 'unreadable') return { result };
      if (++this.#failuresInARow >= IN_A_ROW.probe) await this.#probeService(model);
      return { result, pause: this.#backOff(fault, failures) };
    } catch (error) {
      throw this.#stop(error);
    }
  }

  /** One attempt. Undefined if it would pass the cap. */
  async #send({ key, role, request, reply }: Call): Promise<CallResult | undefined> {
    const { agent, journal, requestLimit, cap, onUsage } = this.#options;
    this.#stopped.signal.throwIfAborted();
    if (this.usage.calls + this.#inFlight >= cap) return undefined;
    const refusal = requestLimit?.refusal();
    if (refusal) throw new ServiceStop(refusal, true);

    this.#inFlight++;
    const given = await this.#requestCap
      .within(request, (granted) => agent.run(granted, this.#killed.signal))
      .finally(() => this.#inFlight--);
    if (isPaid(given)) requestLimit?.record(Math.max(1, requestsOf(given)));
    if ('fault' in given) this.#killed.signal.throwIfAborted();
    else this.#failuresInARow = 0;
    const fault =
      'transcript' in given && (this.models.check(request, given.transcript) ?? unreadable(given.transcript, reply));
    const attempt = { role, ...(fault ? { fault } : given) };
    journal.append(key, attempt);
    addAttempt(this.usage, attempt);
    onUsage(this.usage);
    return attempt;
  }

  #fallsBack(fault: Fault, model: string, fallback: string | undefined): boolean {
    if (!fallback || fallback === model || !this.models.isNeverOpen(model, fault)) return false;
    if (this.models.markUnavailable(model))
      this.#options.onNotice(`${model} is not available; using ${fallback} instead.`);
    return true;
  }

  #backOff(fault: Fault, failures: number): Promise<unknown> {
    const beyond = fault.cause === 'service' ? this.#failuresInARow - IN_A_ROW.slowDown : -1;
    const holdAll = fault.cause === 'rate-limit' || beyond >= 0;
    if (fault.cause === 'rate-limit')
      this.#options.onNotice('The service limits the rate of requests. The run slows down to stay under it.');
    if (beyond === 0) this.#options.onNotice(`Calls are failing (${fault.message}); retrying more slowly.`);
    return this.#throttle.backOff(fault, Math.max(failures, beyond), holdAll);
  }

  /** Throws unless the fault lies with these calls. False if no call is left to find out. */
  async #blameCalls(exhausted: Exhausted[]): Promise<boolean> {
    this.#controls.failed += exhausted.filter(({ call }) => call.isControl).length;
    const tooMany = this.#controls.failed > MOST_FAILED_CONTROLS * this.#controls.asked;
    const fatal = exhausted.find(({ call, fault: { cause } }) => {
      if (cause === 'other-model' || cause === 'token-refresh') return true;
      if (!call.reply) return call.isControl && tooMany;
      return cause === 'unreadable' ? call.reply.needed : cause === 'service' || cause === 'timeout';
    });
    if (fatal) throw stopFor(fatal.fault, fatal.call.request.model);
    const doubtful = exhausted.find(({ fault }) => fault.cause !== 'unreadable')?.call;
    return !doubtful || this.#probeService(this.models.modelFor(doubtful.request, doubtful.fallbackModel));
  }

  /** Asks for one word, to tell a failing service from failing tasks. Throws if that fails too. */
  #probeService(model: string): Promise<boolean> {
    const probe = async () => {
      for (let tries = 1; ; tries++) {
        const result = await this.#send({ key: 'probe', role: 'doctor', request: { model, prompt: PROBE_PROMPT } });
        if (!result || 'transcript' in result) return result !== undefined;
        if (tries === PROBE_TRIES || !TRIES[result.fault.cause]) throw stopFor(result.fault, model);
        await this.#throttle.backOff(result.fault, tries, false);
      }
    };
    this.#probe ??= probe().finally(() => {
      this.#probe = undefined;
    });
    return this.#probe;
  }

  #giveUp({ call, fault: { cause } }: Exhausted): Transcript {
    const stop = cause === 'timeout' || cause === 'empty' || cause === 'rejected' ? cause : 'unanswered';
    this.#options.journal.append(call.key, { gaveUp: stop });
    return emptyTranscript(stop);
  }

  /** Returns the first reason. */
  #stop(reason: unknown): unknown {
    if (!this.#stopped.signal.aborted) setTimeout(() => this.#killed.abort(reason), GRACE_MS).unref();
    this.#stopped.abort(reason);
    return this.#stopped.signal.reason;
  }
}

function isExhausted(end: Transcript | Exhausted | undefined): end is Exhausted {
  return end !== undefined && 'fault' in end;
}
