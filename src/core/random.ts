import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { rankBy, sum } from './lists.ts';
import { fingerprint } from './text.ts';

export interface Random {
  /** From 0 up to, but not, 1. */
  next(): number;
  shuffled<T>(items: readonly T[]): T[];
  /** One of a non-empty list, by weight. */
  pick<T>(items: readonly T[], weightOf?: (item: T, at: number) => number): T;
}

/** The same seed parts give the same stream, so concurrent users each make their own. */
export function seededRandom(...seed: unknown[]): Random {
  const generator = mersenne(Number.parseInt(fingerprint(seed).slice(0, 8), 16) | 0);
  const next = () => uniformFloat64(generator);
  return {
    next,
    shuffled: (items) => rankBy(items, next),
    pick<T>(items: readonly T[], weightOf: (item: T, at: number) => number = () => 1) {
      const weights = items.map(weightOf);
      let left = next() * sum(weights);
      const at = weights.findIndex((weight) => {
        left -= weight;
        return left < 0;
      });
      return items.at(at) as T;
    },
  };
}
