import type { AgentRequest } from '../agents/agent.ts';
import { oneLine } from '../core/text.ts';
import type { Fault, Transcript } from '../core/transcript.ts';
import type { Attempt, Role } from './usage.ts';

export interface Call {
  /** Names the call in the journal. A repeat of a call has a key of its own. */
  key: string;
  role: Role;
  request: AgentRequest;
  /** Takes over if the request's model, a default, proves unavailable. */
  fallbackModel?: string;
  /** For a helper. A reply that cannot be read is asked for again; if it is `needed` and never comes, the run stops. */
  reply?: { isReadable(answer: string): boolean; needed: boolean };
  /** A trial of the user's own text. If many of these fail, the cause is not in the tasks. */
  isControl?: boolean;
}

export type CallRecord = Attempt | { gaveUp: Transcript['stop'] };

export function unreadable({ answer, stop, requests }: Transcript, reply: Call['reply']): Fault | undefined {
  if (!reply || stop !== 'done' || reply.isReadable(answer)) return undefined;
  return { cause: 'unreadable', message: `it said "${oneLine(answer, 120)}"`, requests };
}
