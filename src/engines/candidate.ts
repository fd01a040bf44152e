import type { GradedTrial } from '../grading/graded.ts';

export interface Candidate {
  text: string;
  /** Why it differs from its parents. */
  reason: string;
  /** None for the seed; several for a merge. */
  parents: Candidate[];
  /** Its trials on the val tasks, once it has had them. */
  val?: GradedTrial[];
}

/** A candidate and all that it descends from, oldest first. */
export function lineage(candidate: Candidate): Candidate[] {
  const line = new Set<Candidate>();
  const visit = (one: Candidate) => {
    if (line.has(one)) return;
    for (const parent of one.parents) visit(parent);
    line.add(one);
  };
  visit(candidate);
  return [...line];
}
