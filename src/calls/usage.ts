import type { CallResult } from '../core/transcript.ts';

export type HelperRole =
  'lessons' | 'rules' | 'dataset' | 'rubric' | 'mutate' | 'crossover' | 'reflect' | 'judge' | 'audit' | 'doctor';
export type Role = HelperRole | 'trial' | 'holdout' | 'canary';

/** One attempt at a call, as the journal holds it. Format 1 stored no role. */
export type Attempt = CallResult & { role?: Role };

export interface Usage {
  /** The attempts that the service worked on. One that it refused is not among them. */
  calls: number;
  byRole: Partial<Record<Role | 'earlier', number>>;
  /** The attempts that failed, refused or not. */
  failed: number;
  requests: number;
  tokens: number;
}

export function noUsage(): Usage {
  return { calls: 0, byRole: {}, failed: 0, requests: 0, tokens: 0 };
}

/** The service may charge for a reply that was of no use, but not for a request that it refused. */
export function isPaid(result: CallResult): boolean {
  return 'transcript' in result || ['timeout', 'empty', 'unreadable', 'other-model'].includes(result.fault.cause);
}

export function requestsOf(result: CallResult): number {
  return 'fault' in result ? result.fault.requests : result.transcript.requests;
}

export function addAttempt(usage: Usage, attempt: Attempt): void {
  const { role = 'earlier' } = attempt;
  usage.requests += requestsOf(attempt);
  if ('fault' in attempt) usage.failed++;
  else usage.tokens += attempt.transcript.tokens;
  if (!isPaid(attempt)) return;
  usage.calls++;
  usage.byRole[role] = (usage.byRole[role] ?? 0) + 1;
}

export function isAttempt(stored: unknown): stored is Attempt {
  return typeof stored === 'object' && stored !== null && ('transcript' in stored || 'fault' in stored);
}
