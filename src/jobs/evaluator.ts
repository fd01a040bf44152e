import { toolAccess } from '../agents/agent.ts';
import { TrialRunner } from '../calls/trials.ts';
import type { Task } from '../core/task.ts';
import { fingerprint } from '../core/text.ts';
import { trialHash } from '../core/trial.ts';
import { typeOf } from '../grading/checks/registry.ts';
import type { Evaluate } from '../grading/graded.ts';
import { measured } from '../grading/graded.ts';
import type { Grading } from '../grading/grader.ts';
import { callsFor, checksOf, grade, isJudged } from '../grading/grader.ts';
import { answerOfFormat1 } from './format-1.ts';
import type { RunContext } from './run.ts';

export interface Evaluator {
  evaluate: Evaluate;
  /** The calls that one trial of each task costs, with its grading. */
  cost(tasks: Task[]): number;
}

/** Joins running and grading. `intent` is the text that states what the owner wants. */
export async function evaluatorFor(context: RunContext, intent: string): Promise<Evaluator> {
  const { target, options, scheduler, journal, workspace } = context;
  const grading: Grading = {
    options,
    skillName: target.skillName,
    intent: target.expand?.(intent) ?? intent,
    onNotice: context.notice,
    // What a command found is stored, since it may well find something else when the run is resumed.
    inspect: (trial) => (check, look) =>
      journal.remember(fingerprint([trialHash(trial), check]), () =>
        workspace.inspect({ ...runner.stage(trial).files, ...trial.transcript.changes }, look),
      ),
  };
  const runner = new TrialRunner(scheduler, {
    target,
    tools: toolAccess(options),
    model: options.models.trial,
    workspace: await journal.remember('workspace', async () =>
      fingerprint([await workspace.hash(), options.deployMode, options.agentCommand]),
    ),
    deployMode: options.deployMode,
    earlierAnswer: (trial, role) => (role === 'trial' ? answerOfFormat1(journal, trial) : undefined),
    needsTrace: (task) =>
      options.captureTrace || checksOf(task, grading).some((check) => typeOf(check).looksAt === 'trace'),
  });
  const cost = (tasks: Task[]) => callsFor(tasks.length, tasks.filter((task) => isJudged(task, options)).length);

  const evaluate: Evaluate = async (requests, budget, role) => {
    const judgeCalls = cost(requests.map(({ task }) => task)) - requests.length;
    const trials = await runner.run(requests, role ?? 'trial', budget.reserving(judgeCalls));
    const graded = await grade(
      trials.filter((trial) => trial !== undefined),
      grading,
      context.askWithin(budget),
    );
    for (const trial of trials) if (trial && !measured([graded.get(trial)]).length) context.leftOut.add(trial.task.key);
    return trials.map((trial) => trial && graded.get(trial));
  };
  return { evaluate, cost };
}
