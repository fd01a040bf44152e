import { rankBy, sum } from '../../core/lists.ts';
import type { Task } from '../../core/task.ts';
import { requestsFor } from '../../core/trial.ts';
import { type GradedTrial, measured } from '../../grading/graded.ts';
import type { Candidate } from '../candidate.ts';
import type { Search } from '../engine.ts';
import type { Evidence } from './evidence.ts';

export interface Runner {
  child: Candidate;
  /** The demands that it set out to meet. */
  aims: string[];
  trials: GradedTrial[];
}

const TASKS_PER_HEAT = 2;
const HEATS = 2;
/** A lead or a lag of this much, in whole task scores, ends a child's race after one heat. */
const LEAD = 0.1;
const LAG = 0.15;
/** Demands that a child did not aim at are mostly noise, and count only for this share. */
const SIDE_WEIGHT = 0.4;

/**
 * Runs each child on a few tasks that test its aims, against what the evidence expects of the parent.
 * Only close calls get a second heat. Returns those that did better, best first.
 */
export async function race(search: Search, runners: Runner[], evidence: Evidence, spare: number): Promise<Runner[]> {
  const rate = evidence.rates();
  const margin = ({ trials, aims }: Runner) =>
    sum(
      trials.flatMap(({ criteria }) =>
        criteria.map(
          ({ label, score, weight }) => (score - rate(label)) * weight * (aims.includes(label) ? 1 : SIDE_WEIGHT),
        ),
      ),
    );
  const nextTasks = ({ aims, trials }: Runner): Task[] => {
    const unused = search.random.shuffled(search.train).filter((task) => !trials.some((trial) => trial.task === task));
    return evidence.tasksTesting(aims, unused, TASKS_PER_HEAT);
  };

  let field = runners;
  for (let heat = 1; heat <= HEATS && field.length; heat++) {
    const attempts = field.flatMap((runner) => requestsFor(runner.child.text, nextTasks(runner)));
    if (heat > 1 && search.remaining() - search.cost(attempts.map(({ task }) => task)) < spare) break;
    const trials = measured(await search.evaluate(attempts));
    for (const runner of field) runner.trials.push(...trials.filter(({ text }) => text === runner.child.text));
    field = field.filter((runner) => margin(runner) < LEAD && margin(runner) > -LAG);
  }
  return rankBy(
    runners.filter((runner) => margin(runner) > 0),
    margin,
  );
}

/** The calls that one more child adds to a round. */
export function callsPerChild({ cost, train }: Search): number {
  return 1 + cost(train.slice(0, TASKS_PER_HEAT));
}
