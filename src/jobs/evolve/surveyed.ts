import type { Budget } from '../../calls/budget.ts';
import type { StaticGates } from '../../gates/static.ts';
import type { Evaluator, GradedTrial } from '../../grading/graded.ts';
import type { TestSet } from '../prepare/test-set.ts';
import type { RunContext } from '../run.ts';
import type { Plan } from './plan.ts';

/** What the survey leaves to the later stages. */
export interface Surveyed {
  context: RunContext;
  set: TestSet;
  evaluator: Evaluator;
  gates: StaticGates;
  trials: GradedTrial[];
  /** The part of the calls that a stage may spend. */
  budgetFor(stage: Parameters<Plan['after']>[0]): Budget;
}
