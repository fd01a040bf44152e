import type { AgentRequest } from '../agents/agent.ts';
import type { Fault, Transcript } from '../core/transcript.ts';

/** Keeps a run's trials on the model that first answered them, and replaces a default model that is not open. */
export class ModelTracker {
  /** The model that answers the trials, once one has. An alias could come to mean another in the middle of a run. */
  held?: string;
  readonly #answered = new Set<string>();
  readonly #unavailable = new Set<string>();

  modelFor(request: AgentRequest, fallback: string | undefined): string {
    if ('trial' in request) return this.held ?? request.model;
    return fallback && this.#unavailable.has(request.model) ? fallback : request.model;
  }

  /** Notes an answer, and gives a fault if a trial was answered by another model than those before it. */
  check(request: AgentRequest, { models, requests }: Transcript): Fault | undefined {
    this.#answered.add(request.model);
    if (!('trial' in request) || !models.length) return undefined;
    if (models.length === 1) this.held ??= models[0];
    if (!this.held || models.includes(this.held)) return undefined;
    return { cause: 'other-model', message: `${models.join(', ')} answered in place of ${this.held}`, requests };
  }

  get hasAnswered(): boolean {
    return this.#answered.size > 0;
  }

  /** A spent quota on a model that never answered is how an unpaid key shows that it has none. */
  isNeverOpen(model: string, { cause }: Fault): boolean {
    return cause === 'model' || (cause === 'quota' && !this.#answered.has(model));
  }

  /** Returns whether that is news. */
  markUnavailable(model: string): boolean {
    return this.#unavailable.size < this.#unavailable.add(model).size;
  }
}
