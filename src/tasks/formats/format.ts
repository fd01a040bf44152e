/** A file's rows before they are validated. */
export interface RawRows {
  rows: unknown[];
  /** Only asked after an error, so it may be slow. */
  lineOf(row: number): number;
}

export class LineError extends Error {
  constructor(
    readonly line: number,
    cause: string,
  ) {
    super(cause);
  }
}
