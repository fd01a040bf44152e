import type { Candidate } from './candidate.ts';
import type { Search } from './engine.ts';

/** Has a model combine two candidates. */
export async function crossOver(
  { proposer }: Search,
  first: Candidate,
  second: Candidate,
): Promise<Candidate | undefined> {
  const [child] = await proposer.propose([
    {
      role: 'crossover',
      parent: first,
      other: second.text,
      label: 'Crossed two candidates',
      aim: 'The second text is another version of the first, and each does better on some tasks. Combine them: keep every rule of either, once, in whichever wording is the more exact.',
      wholeText: true,
    },
  ]);
  return child && { ...child, parents: [first, second] };
}
