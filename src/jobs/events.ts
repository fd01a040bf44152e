import type { Split } from '../core/task.ts';
import type { Run } from '../runs/store.ts';

/** What a run will probably cost, and at the most. */
export interface Cost {
  /** The calls if no rule is broken, and if a few are. For a job with one outcome, both are the same. */
  likelyCalls: [number, number];
  mostCalls: number;
  requestsPerCall: number;
  mostRequests: number;
}

export type Event =
  | { type: 'plan'; target: string; steps: string[]; cost: Cost }
  /** The rules are known now, and with them a better estimate. */
  | { type: 'estimate'; cost: Cost }
  | { type: 'started'; run: Run; resumed: boolean }
  | { type: 'tasks'; sizes: Record<Split, number> }
  | { type: 'stage'; text: string; startsSearch?: boolean }
  | { type: 'calls'; spent: number }
  | { type: 'notice'; text: string };

export type Emit = (event: Event) => void;
