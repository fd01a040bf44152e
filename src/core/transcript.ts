export interface ToolCall {
  name: string;
  args: Record<string, unknown>;
  status: 'success' | 'error' | 'unfinished';
  output: string;
}

/** Every way but `done` in which a trial can end, with what its grade says. Each scores zero. */
export const FAILED_ENDINGS = {
  'turn-limit': 'The agent used up its turns without answering.',
  blocked: 'The reply was blocked by a safety filter.',
  loop: 'The agent went round in a loop and was stopped.',
  endless: 'The agent wrote without end and was stopped.',
  timeout: 'The agent never finished this task in time, while it answered others.',
  empty: 'The agent gave an empty reply to this task every time, while it answered others.',
  rejected: 'The service refused this task as too long or invalid, while it answered others.',
  unanswered: 'The service failed on this task every time, while it answered others.',
};

/** What the agent said and did in one call. It holds no grade. */
export interface Transcript {
  answer: string;
  stop: 'done' | keyof typeof FAILED_ENDINGS;
  /** The models that answered. */
  models: string[];
  requests: number;
  tokens: number;
  /** The agent met a rate limit and waited it out. */
  throttled?: boolean;
  trace?: { tools: ToolCall[]; skills: string[] };
  /** The files that the agent changed, by overlay path, as it left them; null for one that it removed. */
  changes?: Record<string, string | null>;
  diff?: string;
  /** A file that the agent tried to change, and that the CLI lets no headless agent change. */
  refusedEdit?: string;
}

/** A call that failed. It is retried or stops the run, and is never a score. */
export interface Fault {
  cause:
    | ('rate-limit' | 'service' | 'token-refresh')
    | ('timeout' | 'empty' | 'rejected' | 'unreadable' | 'other-model')
    | ('quota' | 'auth' | 'retired-login' | 'model' | 'setup');
  message: string;
  requests: number;
  retryAfterMs?: number;
  /** Set if another CLI than Gemini's failed. */
  agent?: string;
}

export type CallResult = { transcript: Transcript } | { fault: Fault };

export function emptyTranscript(stop: Transcript['stop']): Transcript {
  return { answer: '', stop, models: [], requests: 1, tokens: 0 };
}
