import type { Check } from '../../core/task.ts';
import { words } from '../../core/words.ts';
import { checkProblem, isNegated, typeOf } from './registry.ts';

/**
 * The checks of a generated row that are fair. The search would learn an invented limit or phrase as a rule,
 * so what a check demands must be stated by the file or the task.
 */
export function fairChecks(checks: Check[], stated: string): Check[] {
  const known = new Set([...words(stated), ...(stated.match(/\d+/g) ?? [])]);
  const sound = checks.filter((check) => !checkProblem(check) && typeOf(check).usage);
  const demanded = sound.filter((check) => !isNegated(check) && typeOf(check).value === 'literal');
  return sound.filter((check) => {
    const { value = '' } = check;
    const kind = typeOf(check).value;
    if (kind === 'limit' || demanded.includes(check)) return words(value).every((word) => known.has(word));
    // A limit can hide in a pattern, as in .{0,72} or .{73,}.
    const lengths = [...value.matchAll(/[{,](\d{2,})(?=,?\d*\})/g)].map(([, digits]) => Number(digits));
    if (kind === 'other')
      return lengths.every((length) => [length - 1, length, length + 1].some((near) => known.has(String(near))));
    // Forbidding "npm add" would fail the right answer, "pnpm add".
    return kind !== 'literal' || !demanded.some((other) => other.value?.toLowerCase().includes(value.toLowerCase()));
  });
}
