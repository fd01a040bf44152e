import type { HelperRole } from './agent.ts';
import { ROLE_LINE } from './helper-prompt.ts';
import type { Scheduler } from './scheduler.ts';

export interface ModelChoice {
  name: string;
  /** A default gives way to the mutator's model if it proves unavailable; a model that the user named does not. */
  isDefault: boolean;
}

export interface Models {
  trial: string;
  mutator: string;
  dataset: ModelChoice;
  judge: ModelChoice;
  reflection: ModelChoice;
}

/**
 * Asks a helper model, up to `tries` times, until `read` makes sense of the reply.
 * Undefined if it never does.
 */
export type Ask = <T>(
  role: HelperRole,
  prompt: string,
  read: (reply: string) => T | undefined,
  tries?: number,
) => Promise<T | undefined>;

export function helperAsker(scheduler: Scheduler, models: Models): Ask {
  const mutator = { name: models.mutator, isDefault: false };
  const { dataset, judge, reflection } = models;
  const choices = {
    dataset,
    rubric: dataset,
    mutate: mutator,
    crossover: mutator,
    reflect: reflection,
    judge,
    audit: judge,
    doctor: mutator,
  };
  return async (role, body, read, tries = 1) => {
    const { name, isDefault } = choices[role];
    const prompt = `${ROLE_LINE}${role}\n\n${body}`;
    for (let left = tries; left > 0; left--) {
      const { answer, stop } = await scheduler.call({
        request: { role, model: name, prompt },
        identity: prompt,
        fallbackModel: isDefault ? models.mutator : undefined,
      });
      const value = stop === 'done' ? read(answer) : undefined;
      if (value !== undefined) return value;
    }
    return undefined;
  };
}
