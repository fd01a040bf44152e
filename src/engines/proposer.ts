import type { Ask } from '../calls/helpers.ts';
import { settleAll } from '../core/errors.ts';
import { restoreDropped } from './block-merge.ts';
import type { Candidate } from './candidate.ts';
import { type Frame, type RewriteOrder, rewritePrompt } from './rewrite-prompt.ts';
import { readRewrite } from './rewrite-reply.ts';

export interface Proposal extends RewriteOrder {
  parent: Candidate;
  /** Stands in the lineage if the model gives no reason. */
  label: string;
  /** Puts back what the rewrite left out with nothing in its place, room permitting. */
  keepBlocks?: boolean;
}

/** Why a text fails the static gates, if it does. */
export type Objection = (text: string) => string | undefined;

/** Gets rewrites from a model. What comes back passes the static gates, so no trial is spent on a text that cannot win. */
export class Proposer {
  /** Changes that came to nothing, for later prompts. Engines add those that lost. */
  readonly rejected: string[] = [];
  readonly objection: Objection;
  readonly #ask: Ask;
  readonly #frame: Frame;

  constructor(ask: Ask, frame: Frame, objection: Objection) {
    this.#ask = ask;
    this.#frame = frame;
    this.objection = objection;
  }

  /** One call each, side by side. A reply that is unusable, changes nothing or repeats another gives undefined. */
  async propose(proposals: Proposal[]): Promise<(Candidate | undefined)[]> {
    const rewrites = await settleAll(
      proposals.map(({ parent, ...order }) => {
        const prompt = rewritePrompt(parent.text, { ...order, rejected: this.rejected }, this.#frame);
        return this.#ask(order.role, prompt, (reply) => readRewrite(reply, parent.text));
      }),
    );
    const children: (Candidate | undefined)[] = [];
    for (const [at, { parent, label, keepBlocks }] of proposals.entries()) {
      const { text: raw = parent.text, why: reason = label } = rewrites[at] ?? {};
      const restored = keepBlocks ? restoreDropped(parent.text, raw) : raw;
      const text = restored === raw || restored === parent.text || !this.objection(restored) ? restored : raw;
      const isNew = text !== parent.text && !children.some((child) => child?.text === text);
      const objection = isNew && this.objection(text);
      if (objection) this.rejected.push(`${reason} (${objection})`);
      children.push(isNew && !objection ? { text, reason, parents: [parent] } : undefined);
    }
    return children;
  }
}
