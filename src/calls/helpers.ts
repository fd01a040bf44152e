import { counter, memoized } from '../core/lists.ts';
import { fingerprint } from '../core/text.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Budget } from './budget.ts';
import type { Call } from './call.ts';
import { ROLE_LINE } from './helper-prompt.ts';
import type { Scheduler } from './scheduler.ts';
import type { HelperRole } from './usage.ts';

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

/** Asks a helper model. Undefined if the budget has no call left, or no reply of use can be had. */
export type Ask = <T>(
  role: HelperRole,
  prompt: string,
  read: (reply: string) => T | undefined,
  isOptional?: boolean,
) => Promise<T | undefined>;

/** A run can do without any one rewrite. It cannot do without a grade or an audit. */
const OPTIONAL_ROLES: HelperRole[] = ['mutate', 'crossover', 'reflect'];

/** The same prompt of an earlier run needs no new answer. New tasks and rewrites are meant to differ. */
const REUSED_ROLES: HelperRole[] = ['rules', 'rubric', 'judge'];

export function helperAsker(
  scheduler: Scheduler,
  models: Models,
  earlierAnswer: (key: string) => Transcript | undefined,
): (budget: Budget) => Ask {
  const mutator = { name: models.mutator, isDefault: false };
  const { dataset, judge, reflection } = models;
  const choices = {
    lessons: judge,
    rules: judge,
    dataset,
    rubric: dataset,
    mutate: mutator,
    crossover: mutator,
    reflect: reflection,
    judge,
    audit: judge,
    doctor: mutator,
  };
  const timesAsked = counter();
  return (budget) =>
    async (role, body, read, isOptional = OPTIONAL_ROLES.includes(role)) => {
      const { name: model, isDefault } = choices[role];
      const prompt = `${ROLE_LINE}${role}\n\n${body}`;
      const hash = fingerprint(prompt);
      const readOnce = memoized(read);
      const call: Call = {
        key: `${hash}.${timesAsked(hash)}`,
        role,
        request: { model, prompt },
        fallbackModel: isDefault ? models.mutator : undefined,
        reply: { isReadable: (answer) => readOnce(answer) !== undefined, needed: !isOptional },
      };
      const known = REUSED_ROLES.includes(role) ? earlierAnswer(call.key) : undefined;
      const [transcript] = known ? [known] : await scheduler.run([call], budget);
      return transcript?.stop === 'done' ? readOnce(transcript.answer) : undefined;
    };
}
