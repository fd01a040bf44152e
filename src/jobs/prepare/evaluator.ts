import { toolAccess } from '../../agents/agent.ts';
import { TrialRunner } from '../../calls/trials.ts';
import { isAboutAction, textsOf } from '../../core/rule.ts';
import type { Task } from '../../core/task.ts';
import { fingerprint } from '../../core/text.ts';
import type { Version } from '../../core/trial.ts';
import { trialHash } from '../../core/trial.ts';
import { checksActions, typeOf } from '../../grading/checks/registry.ts';
import type { Evaluator } from '../../grading/graded.ts';
import { measured } from '../../grading/graded.ts';
import type { Grading } from '../../grading/grader.ts';
import { gradeTrials } from '../../grading/grader.ts';
import { costOf, readerOf } from '../../grading/method.ts';
import { answerOfFormat1 } from '../format-1.ts';
import type { RunContext } from '../run.ts';
import type { TestSet } from './test-set.ts';

/** Joins running and grading. `original` is the version that the other is compared with. */
export async function evaluatorFor(context: RunContext, { rules }: TestSet, original: Version): Promise<Evaluator> {
  const { target, options, scheduler, journal, workspace } = context;
  const grading: Grading = {
    options,
    skillName: options.deployMode && options.against !== 'none' ? target.skillName : undefined,
    intent: target.expand?.(target.text) ?? target.text,
    onNotice: context.notice,
    // What a command found is stored, since it may well find something else when the run is resumed.
    inspect: (trial) => (check, look) =>
      journal.remember(fingerprint([trialHash(trial), check]), () =>
        workspace.inspect({ ...runner.stage(trial).files, ...trial.transcript.changes }, look, {
          onlyReads: typeOf(check).name !== 'command',
        }),
      ),
  };
  const actionRules = textsOf(rules.filter(isAboutAction));
  const needsTrace = (task: Task) =>
    options.captureTrace ||
    task.checks.some((check) => typeOf(check).looksAt === 'trace') ||
    Boolean(grading.skillName && task.shouldActivate !== undefined) ||
    // What the agent read tells the judge whether a task was fair.
    (readerOf(task, options) === 'rules' && !options.agentCommand);
  const runner = new TrialRunner(scheduler, {
    target,
    toolsFor: (task) =>
      toolAccess(options, task.rules.some((rule) => actionRules.includes(rule)) || checksActions(task)),
    model: options.models.trial,
    workspace: await journal.remember('workspace', async () =>
      fingerprint([await workspace.hash(), options.deployMode, options.agentCommand]),
    ),
    deployMode: options.deployMode,
    earlierAnswer: (trial, role) =>
      role === 'trial' ? (context.earlier.answer(trialHash(trial)) ?? answerOfFormat1(journal, trial)) : undefined,
    original,
    needsTrace,
  });
  const cost = (tasks: Task[]) => costOf(tasks, options);

  const evaluate: Evaluator['evaluate'] = async (requests, budget, role) => {
    const affordable = requests.slice(0, budget.left).map(({ task }) => task);
    const judgeCalls = cost(affordable) - affordable.length;
    const trials = await runner.run(requests, role ?? 'trial', budget.reserving(judgeCalls));
    const graded = await gradeTrials(
      trials.filter((trial) => trial !== undefined),
      grading,
      context.askWithin(budget.withOverdraft()),
    );
    for (const trial of trials) if (trial && !measured([graded.get(trial)]).length) context.leftOut.add(trial.task.key);
    return trials.map((trial) => trial && graded.get(trial));
  };
  return { evaluate, cost };
}
