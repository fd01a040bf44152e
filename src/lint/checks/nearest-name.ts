import { rankBy } from '../../core/lists.ts';
import { likeness } from '../../core/words.ts';

const LEAST_LIKENESS = 0.55;

/** The name that was most likely meant, if one is close. */
export function nearestName(wanted: string, names: string[]): string | undefined {
  const own = letterPairs(wanted);
  const closeness = (name: string) => likeness(own, letterPairs(name));
  return rankBy(names, closeness)
    .slice(0, 1)
    .find((name) => closeness(name) >= LEAST_LIKENESS);
}

function letterPairs(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}
