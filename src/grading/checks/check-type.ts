import type { Check } from '../../core/task.ts';
import type { Transcript } from '../../core/transcript.ts';

export interface Observation {
  passed: boolean;
  /** There was nothing to look at, so the check fails with or without `not-`. */
  foundNothing?: boolean;
  detail?: string;
}

interface Common {
  name: string;
  /** What its value is: text, a whole number, or nothing. */
  value: 'text' | 'limit' | 'none';
  /** Completes "should" and "should not". */
  claim(check: Check): string;
  /** Why the check is malformed, if it is. */
  problem?(check: Check): string | undefined;
}

export type CheckType = Common &
  (
    | { looksAt: 'answer' | 'trace'; test(check: Check, transcript: Transcript): Observation }
    | { looksAt: 'judge' }
    | { looksAt: 'workspace'; inspect(check: Check, workspace: string): Promise<Observation> }
  );

export function shown({ value = '' }: Check): string {
  return `"${value}"`;
}
