import jstat from 'jstat';
import { mean, sum } from './lists.ts';

export interface Estimate {
  mean: number;
  low: number;
  high: number;
  /** The chance, in percent, that such an interval holds the truth. */
  confidence: number;
}

/**
 * Student's interval for the mean of two or more paired differences. Each end is a one-sided test at `level`:
 * `low > 0` is a significant gain, `high < 0` a significant loss.
 */
export function estimateMean(differences: readonly number[], level: number, varianceFloor: number): Estimate {
  const centre = mean(differences);
  const margin = jstat.studentt.inv(1 - level, differences.length - 1) * standardError(differences, varianceFloor);
  return {
    mean: centre,
    low: centre - margin,
    high: centre + margin,
    confidence: Math.round(1000 - 2000 * level) / 10,
  };
}

export function standardError(values: readonly number[], varianceFloor = 0): number {
  const centre = mean(values);
  const variance = sum(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1);
  return Math.sqrt(Math.max(variance, varianceFloor) / Math.max(1, values.length));
}
