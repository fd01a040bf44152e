import { MeasureError } from '../core/errors.ts';
import type { Fault } from './agent.ts';

/** The run cannot go on now, but can be resumed. */
export class ServiceStop extends MeasureError {
  /** Whether any other target would meet it too. */
  readonly stopsAll: boolean;

  constructor(message: string, stopsAll: boolean) {
    super(message);
    this.stopsAll = stopsAll;
  }
}

/** The cap on calls, or the part of it that is open to this stage, is used up. */
export class BudgetSpent extends MeasureError {
  constructor() {
    super('The cap on calls was reached before anything could be measured. Raise --max-calls.');
  }
}

const EXPLANATIONS: Record<Fault['cause'], (model: string) => [string, string]> = {
  quota: (model) => [`The quota for ${model} is spent`, 'Wait until it resets.'],
  auth: () => [
    'The agent is not logged in',
    'Run "gemini" once to log in, or set GEMINI_API_KEY in your environment or in ~/.gemini/.env.',
  ],
  model: (model) => [
    `The model ${model} is unknown or not open to this account`,
    'Choose another with --model, --reflection-model or GEMINI_EVOLVE_MUTATOR_MODEL, _DATASET_MODEL and _JUDGE_MODEL.',
  ],
  setup: () => [
    'The agent refused the call',
    '"gemini-evolve doctor" checks the set-up and the version of Gemini CLI.',
  ],
  timeout: () => ['Calls keep timing out', 'Raise --timeout or lower --concurrency.'],
  'rate-limit': () => ['The rate limit does not lift', 'Try again later.'],
  service: () => ['Calls keep failing', 'Check the network and try again later.'],
};

export function isFinal({ cause }: Fault): boolean {
  return ['quota', 'auth', 'model', 'setup'].includes(cause);
}

export function stopFor({ cause, message }: Fault, model: string): ServiceStop {
  const [what, cure] = EXPLANATIONS[cause](model);
  return new ServiceStop(`${what}: ${message.replace(/\.$/, '')}. ${cure}`, cause !== 'setup' && cause !== 'timeout');
}

/** Undefined if the calls ran out before the work was done. */
export async function unlessOutOfCalls<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof BudgetSpent) return undefined;
    throw error;
  }
}
