export interface Gate {
  name: string;
  passed: boolean;
  /** The figure, or what is wrong. */
  detail: string;
}

/** A gate, with what would settle it if it failed only for want of evidence. */
export interface Ruling {
  gate: Gate;
  toSettle?: string;
}

export const MORE_CALLS =
  'The cap on calls ended it. To go on, repeat the command with --resume and a higher --max-calls.';

export function outOfCalls(name: string): Ruling {
  return { gate: { name, passed: false, detail: 'not measured to the end' }, toSettle: MORE_CALLS };
}
