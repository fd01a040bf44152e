import type { Random } from '../core/random.ts';

/** Picks the next base from the scored solutions, which come best first. */
export type Selection = <T>(ranked: readonly T[], random: Random) => T;

const TOURNAMENT_SIZE = 3;

/** The values of `--selection`. */
export const SELECTIONS: Record<string, Selection> = {
  /** The n-th best with a chance in proportion to 1/n², so that a long history does not drown the leaders. */
  rank: (ranked, random) => random.pick(ranked, (_, at) => 1 / (at + 1) ** 2),
  /** The best of three drawn at random. */
  tournament: (ranked, random) => {
    const places = Array.from({ length: TOURNAMENT_SIZE }, () => Math.floor(random.next() * ranked.length));
    return ranked[Math.min(...places)] as (typeof ranked)[number];
  },
  best: (ranked) => ranked[0] as (typeof ranked)[number],
};
