import type { AgentRequest } from '../agents/agent.ts';
import { ServiceStop } from '../core/errors.ts';
import type { CallResult } from '../core/transcript.ts';
import { turnsFor } from '../core/trial.ts';
import { isPaid, requestsOf } from './usage.ts';

export class RequestCapReached extends ServiceStop {
  readonly most: number;

  constructor(most: number) {
    super(`The run has reached --max-requests ${most}. Resume it with a higher one.`, true);
    this.most = most;
  }
}

/** Keeps a run under `--max-requests`. A call may take several requests, so each is granted its most before it starts. */
export class RequestCap {
  readonly #most: number;
  readonly #running = new Set<Promise<unknown>>();
  #taken: number;

  constructor(most: number, used: number) {
    this.#most = most;
    this.#taken = used;
  }

  /** Makes the call with as many turns as are left. Throws if there are none, or if they did not suffice. */
  async within(request: AgentRequest, call: (request: AgentRequest) => Promise<CallResult>): Promise<CallResult> {
    const wanted = 'trial' in request ? turnsFor(request.trial.tools) : 1;
    while (this.#most - this.#taken < wanted && this.#running.size) await Promise.race(this.#running);
    const granted = Math.min(wanted, this.#most - this.#taken);
    if (granted <= 0) throw new RequestCapReached(this.#most);

    this.#taken += granted;
    const running = call(granted < wanted ? { ...request, maxTurns: granted } : request).then((result) => {
      this.#taken += (isPaid(result) ? requestsOf(result) : 0) - granted;
      return result;
    });
    const ended: Promise<unknown> = running.catch(() => {}).finally(() => this.#running.delete(ended));
    this.#running.add(ended);
    const result = await running;
    // The cap cut it short, and not the task.
    if (granted < wanted && 'transcript' in result && result.transcript.stop === 'turn-limit')
      throw new RequestCapReached(this.#most);
    return result;
  }
}
