import { expect, test } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { PARSERS, PIECES, parseWithin } from '../support/parsers.ts';

// Linear work on this much text takes milliseconds and quadratic work takes minutes, so the cap is no timing.
const SIZE = 200_000;
const CAP_MS = 20_000;

test.each(Object.entries(PARSERS))('%s neither throws nor runs away on repeated pieces', (_name, parse) => {
  const random = seededRandom('fuzz');
  const mixed = Array.from({ length: 12 }, () => random.pick(PIECES) + random.pick(PIECES));
  for (const unit of [...PIECES, '{\n', ...mixed])
    expect(() => parseWithin(CAP_MS, parse, `x${unit.repeat(SIZE / unit.length)}x`), unit).not.toThrow();
});
