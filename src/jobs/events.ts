import type { Split } from '../core/task.ts';
import type { Run } from '../runs/store.ts';

export type Event =
  | { type: 'plan'; target: string; steps: string[]; mostCalls: number }
  | { type: 'started'; run: Run; resumed: boolean }
  | { type: 'tasks'; sizes: Record<Split, number> }
  | { type: 'stage'; text: string }
  | { type: 'calls'; spent: number }
  | { type: 'notice'; text: string };

export type Emit = (event: Event) => void;
