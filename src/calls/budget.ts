/** The calls that a stage may make. Budgets that come from one another spend from the same count. */
export class Budget {
  readonly #limit: number;
  readonly #parent?: Budget;
  readonly #mayOverdraw: boolean;
  #spent = 0;
  #ranOut = false;

  constructor(limit: number, parent?: Budget, mayOverdraw = false) {
    this.#mayOverdraw = mayOverdraw;
    this.#limit = limit;
    this.#parent = parent;
  }

  get left(): number {
    if (this.#mayOverdraw) return this.#whole.left;
    return Math.max(0, Math.min(this.#limit - this.#spent, this.#parent?.left ?? Number.POSITIVE_INFINITY));
  }

  /** Whether something that was wanted could not be paid for, here or in a part of this budget. */
  get ranOut(): boolean {
    return this.#ranOut;
  }

  /** The part that is left for a stage once `calls` are set aside for later ones. */
  reserving(calls: number): Budget {
    return new Budget(this.left - calls, this);
  }

  /** Spends from this budget, but may go on into the reserves. It is for grading answers that are paid for already. */
  withOverdraft(): Budget {
    return new Budget(Number.POSITIVE_INFINITY, this, true);
  }

  /** Whether `calls` more fit. Ask only for what is needed: a "no" counts as running out. */
  allows(calls: number): boolean {
    if (calls > this.left) this.markRanOut();
    return calls <= this.left;
  }

  spend(calls: number): void {
    this.#spent += calls;
    this.#parent?.spend(calls);
  }

  markRanOut(): void {
    this.#ranOut = true;
    this.#parent?.markRanOut();
  }

  get #whole(): Budget {
    return this.#parent ? this.#parent.#whole : this;
  }
}
