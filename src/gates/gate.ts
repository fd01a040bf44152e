export interface Gate {
  name: string;
  passed: boolean;
  /** The figure, or what is wrong. */
  detail: string;
}
