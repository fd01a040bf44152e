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
  const margin = studentQuantile(level, differences.length - 1) * standardError(differences, varianceFloor);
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

/** The t that is passed with chance `level`. With t = √degrees · tan(angle), it halves the range of angles. */
function studentQuantile(level: number, degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  while (high - low > 1e-10) {
    const middle = (low + high) / 2;
    if (centralMass(middle, degrees) < 1 - 2 * level) low = middle;
    else high = middle;
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

/** The chance that |t| stays under the angle's, as the finite series for whole degrees of freedom. */
function centralMass(angle: number, degrees: number): number {
  const isOdd = degrees % 2 === 1;
  let term = Math.sin(angle) * (isOdd ? Math.cos(angle) : 1);
  let series = 0;
  for (let power = degrees % 2; power <= degrees - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return isOdd ? ((angle + series) * 2) / Math.PI : series;
}
