import { byteSize } from '../../core/text.ts';
import { StaticGates } from '../../gates/static.ts';
import type { Job } from '../run.ts';

const MIN_SHRINK_PERCENT = 10;
/** Without this, new rules would squeeze the words out of the old ones. */
const BYTES_FOR_A_NEW_RULE = 200;

/** `newRules` counts the wishes and lessons. */
export function staticGates({ target, options }: Job, newRules: number, deadFacts?: string[]): StaticGates {
  return new StaticGates(target, {
    maxBytes: options.maxBytes,
    maxGrowthPercent: options.maxGrowth,
    growthBase: options.unattended?.growthBase ?? byteSize(target.file.text),
    deadFacts,
    extraBytes: BYTES_FOR_A_NEW_RULE * newRules,
    minShrinkPercent: options.goal === 'shrink' ? MIN_SHRINK_PERCENT : undefined,
  });
}
