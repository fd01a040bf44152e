import { mean, rankBy, sum } from '../../core/lists.ts';
import type { Task } from '../../core/task.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import type { FailedTrial } from '../rewrite-prompt.ts';

/** What the train trials so far say about one demand: a check, or the judge's grade of one task. */
interface Tally {
  /** How many trials it rests on; older ones count for less once its rule has changed. */
  weight: number;
  total: number;
  /** Trials that failed it, newest first. */
  failures: GradedTrial[];
  /** How many rewrites have aimed at it. */
  tries: number;
}

const NONE: Tally = { weight: 0, total: 0, failures: [], tries: 0 };
const KEPT_FAILURES = 3;
/** What earlier trials still count for after a rewrite. */
const FADE = { aimedAt: 0.15, other: 0.6 };
/** With less weight than this, a demand's failures are too stale to reflect on; it is tried again first. */
const FRESH = 0.5;
/** A demand that is met less often than this is worth a rewrite. */
const WEAK = 0.72;
const WEAK_IF_UNTRIED = 0.85;
/** The mean of all demands counts as this many trials of each. */
const PRIOR_WEIGHT = 1;
const MOST_TRIES = 5;
/** A demand with less weight than this needs more trials before it counts as met. */
const SETTLED = 3;

/**
 * How a candidate does on each demand. A child starts from its parent's evidence, so the parent's failures are
 * reused instead of run again.
 */
export class Evidence {
  readonly #tallies: Map<string, Tally>;
  /** The demands of each task that has been run, shared by all candidates. */
  readonly #demands: Map<string, string[]>;

  constructor(parent?: Evidence) {
    this.#tallies = new Map(parent ? parent.#tallies : []);
    this.#demands = parent ? parent.#demands : new Map();
  }

  add(trials: GradedTrial[], except: string[] = []): this {
    for (const trial of trials) {
      this.#demands.set(
        trial.task.key,
        trial.criteria.map(({ label }) => label),
      );
      for (const { label, score, passed } of trial.criteria.filter((mark) => !except.includes(mark.label))) {
        this.#update(label, ({ weight, total, failures }) => ({
          weight: weight + 1,
          total: total + score,
          failures: passed ? failures : [trial, ...failures].slice(0, KEPT_FAILURES),
        }));
      }
    }
    return this;
  }

  /** The text has changed, above all where it concerns `aims`. */
  fade(aims: string[]): void {
    for (const label of this.#tallies.keys()) {
      this.#update(label, ({ weight, total }) => {
        // A rewrite often mends more than it aimed at, so old failures fade a little everywhere.
        const share = aims.includes(label) ? FADE.aimedAt : total / weight < WEAK ? FADE.other : 1;
        return { weight: weight * share, total: total * share };
      });
    }
  }

  countTry(labels: string[]): void {
    for (const label of labels) this.#update(label, ({ tries }) => ({ tries: tries + 1 }));
  }

  /** The score to expect on each demand, drawn towards the mean of all, since a few trials say little. */
  rates(): (label: string) => number {
    const tallies = [...this.#tallies.values()];
    const overall = mean(tallies.map(({ total, weight }) => total / weight));
    return (label) => {
      const { total, weight } = this.#tallies.get(label) ?? NONE;
      return (total + overall * PRIOR_WEIGHT) / (weight + PRIOR_WEIGHT);
    };
  }

  /** The demands worth a rewrite, the most promising first. */
  weaknesses(): string[] {
    const weak = [...this.#tallies].filter(
      ([, { failures, tries, total, weight }]) =>
        failures.length && weight >= FRESH && tries < MOST_TRIES && total / weight < (tries ? WEAK : WEAK_IF_UNTRIED),
    );
    const rate = this.rates();
    return rankBy(weak, ([label, { tries }]) => (1 - rate(label)) * 0.8 ** tries).map(([label]) => label);
  }

  /** The latest failures of these demands, each demand's newest first. */
  failuresOf(labels: string[]): FailedTrial[] {
    const lists = labels.map((label) => this.#tallies.get(label)?.failures ?? []);
    const trials = new Set(
      Array.from({ length: KEPT_FAILURES }, (_, age) => lists.flatMap((list) => list[age] ?? [])).flat(),
    );
    return [...trials].map((trial) => ({
      trial,
      criteria: trial.criteria.filter(({ label, passed }) => !passed && labels.includes(label)),
    }));
  }

  /** Tasks that put these demands to the test, as evenly as may be. */
  tasksTesting(labels: string[], tasks: Task[], count: number): Task[] {
    return this.#choose(tasks, count, 0, (label, picked) => (labels.includes(label) ? 0.5 ** picked : 0), 0);
  }

  /** Tasks that would tell the most about what is still in doubt; none if nothing is. */
  tasksInDoubt(tasks: Task[], count: number): Task[] {
    const doubt = (label: string, picked: number) => {
      const { weight, tries } = this.#tallies.get(label) ?? NONE;
      const isShared = [...this.#demands.values()].filter((labels) => labels.includes(label)).length > 1;
      return tries < MOST_TRIES ? Math.max(0, (isShared ? SETTLED : 1) - weight - picked) : 0;
    };
    return this.#choose(tasks, count, 1, doubt, 0.5);
  }

  #choose(
    tasks: Task[],
    count: number,
    unknownWorth: number,
    worth: (label: string, picked: number) => number,
    least: number,
  ): Task[] {
    const chosen: Task[] = [];
    const picked = new Map<string, number>();
    const worthOf = ({ key }: Task) => {
      const labels = this.#demands.get(key);
      return labels ? sum(labels.map((label) => worth(label, picked.get(label) ?? 0))) : unknownWorth;
    };
    while (chosen.length < count) {
      const [best] = rankBy(
        tasks.filter((task) => !chosen.includes(task)),
        worthOf,
      );
      if (!best || worthOf(best) < least) break;
      chosen.push(best);
      for (const label of this.#demands.get(best.key) ?? []) picked.set(label, (picked.get(label) ?? 0) + 1);
    }
    return chosen;
  }

  #update(label: string, change: (tally: Tally) => Partial<Tally>): void {
    const tally = this.#tallies.get(label) ?? NONE;
    this.#tallies.set(label, { ...tally, ...change(tally) });
  }
}
