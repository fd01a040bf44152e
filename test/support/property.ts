import fc from 'fast-check';

export { fc };

/** Seeded, so that a failure repeats. */
export function forAll(...arbitraries) {
  const check = arbitraries.pop();
  const property = fc.asyncProperty(...arbitraries, async (...values) => void (await check(...values)));
  return fc.assert(property, { seed: 2027, numRuns: 200 });
}

/** Text built from the given pieces, which meets the awkward cases far more often than random characters do. */
export function textOf(...pieces) {
  return fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));
}
