import { join } from 'node:path';
import type { Agent } from '../agents/agent.ts';
import { createAgent } from '../agents/create-agent.ts';
import { Workspace } from '../agents/workspace/workspace.ts';
import { Budget } from '../calls/budget.ts';
import type { Ask } from '../calls/helpers.ts';
import { helperAsker } from '../calls/helpers.ts';
import type { RequestLimit } from '../calls/scheduler.ts';
import { Scheduler } from '../calls/scheduler.ts';
import type { Clock } from '../calls/throttle.ts';
import { isAttempt, noUsage } from '../calls/usage.ts';
import { InputError, MeasureError, orUndefined, ServiceStop } from '../core/errors.ts';
import { memoized } from '../core/lists.ts';
import { withLock } from '../core/lock.ts';
import { realPath } from '../core/paths.ts';
import type { Lesson } from '../core/rule.ts';
import { readRecord, writeFile, writeRecord } from '../core/stored.ts';
import { sha256 } from '../core/text.ts';
import { type Journal, journalOf } from '../runs/journal.ts';
import type { Run } from '../runs/store.ts';
import { createRun, reloadRun, saveRun } from '../runs/store.ts';
import type { Target } from '../targets/target.ts';
import type { EarlierRun } from './earlier-run.ts';
import { earlierRunOf, inputsOf } from './earlier-run.ts';
import type { Emit } from './events.ts';
import { callsOfFormat1 } from './format-1.ts';
import type { Options } from './options.ts';
import { BUDGETS } from './options.ts';
import { metricsOf } from './result/metrics.ts';
import type { Findings, Result } from './result/result.ts';
import { gainOf, RESULT_FILE } from './result/result.ts';
import { storeWithTarget, tasksOfRun } from './run-tasks.ts';

/** What to do, and to which file. */
export interface Job {
  target: Target;
  options: Options;
  emit?: Emit;
  /** A stopped run to go on with. */
  resume?: Run;
  requestLimit?: RequestLimit;
  /** Set where a user is there to ask. Gives the texts of the lessons that they keep. */
  chooseLessons?(lessons: (Lesson & { isTicked: boolean })[]): Promise<string[]>;
  /** By default, the agent that the options choose, and real time. */
  agent?: Agent;
  clock?: Clock;
}

/** A run in progress: its folder, and its way to the model. */
export interface RunContext extends Job {
  emit: Emit;
  agent: Agent;
  run: Run;
  journal: Journal;
  workspace: Workspace;
  scheduler: Scheduler;
  /** All the calls of the run. Each stage is handed a part. */
  budget: Budget;
  askWithin(budget: Budget): Ask;
  earlier: EarlierRun;
  /** The keys of the tasks with a trial that could not be scored. */
  leftOut: Set<string>;
  /** Tells the user something, once. */
  notice(text: string): void;
}

const OPTIONS_FILE = 'options.json';

export function storedOptions(run: Run): Options {
  const stored = readRecord<Options>(join(run.folder, OPTIONS_FILE));
  if (!stored)
    throw new InputError(`${run.folder} has lost its ${OPTIONS_FILE}, so it cannot be resumed. Start a new run.`);
  const options = { ...stored, wishes: stored.wishes ?? [] };
  // What a run of format 1 spent was planned for another search, so it comes on top of the default cap.
  const spent = callsOfFormat1(journalOf(run.folder));
  return spent && !options.maxCalls ? { ...options, maxCalls: BUDGETS[options.budget] + spent } : options;
}

/** Opens a run of at most `cap` calls, does the work, and stores what it found. One run at a time has a target. */
export async function withRun(
  job: Job,
  { kind, cap }: { kind: Run['job']; cap: number },
  work: (context: RunContext) => Promise<Findings>,
): Promise<Result> {
  const { target, options } = job;
  const workspace = new Workspace(target, options);
  const agent = job.agent ?? createAgent(target, options, workspace);
  // Evaluations write nothing of the target's, so they only need to keep out of each other's folders.
  const subject = kind === 'evolve' ? realPath(target.path) : (job.resume?.folder ?? `${process.pid}`);
  const busy = `Another run is at work on ${target.path}. Wait for it to end, or stop it.`;
  return withLock(`run ${subject}`, busy, async () => {
    const context = await open(
      { ...job, agent },
      { inputs: inputsOf(target, options), ...startRun(job, kind), cap },
      workspace,
    );
    const findings = await work(context).catch((error) => {
      // A replay would meet the same replies, and fail the same way.
      const isHopeless =
        (error instanceof InputError || error instanceof MeasureError) && !(error instanceof ServiceStop);
      const end = { outcome: 'failed' as const, calls: context.scheduler.usage.calls, ranOut: context.budget.ranOut };
      if (isHopeless) orUndefined(() => saveRun({ ...context.run, end }));
      throw error;
    });
    return finish(context, findings);
  }).finally(() => workspace.close());
}

export function resultOf({ target, options }: Job, job: Run['job'], findings: Findings): Result {
  return {
    ...findings,
    job,
    target: { name: target.name, path: target.path, type: target.type },
    options,
    usage: noUsage(),
    leftOut: 0,
    elapsedSeconds: 0,
    timestamp: new Date(Date.now()).toISOString(),
  };
}

function startRun({ target, options: { output, unattended }, resume }: Job, kind: Run['job']): Run {
  if (!resume)
    return createRun(target, output, { job: kind, unattended: Boolean(unattended), userHash: unattended?.userHash });
  // Read again under the lock: another process may have finished it meanwhile.
  const run = reloadRun(resume);
  if (run.end && !run.end.ranOut)
    throw new InputError(`Run ${run.id} has ended (${run.end.outcome}), so it cannot be resumed. Start a new run.`);
  if (run.baselineHash !== sha256(target.file.bytes))
    throw new InputError(
      `${target.path} has changed since run ${run.id} began, so that run cannot go on. Start a new one.`,
    );
  return { ...run, end: undefined, activeAt: Date.now() };
}

async function open(
  job: Job & { agent: Agent },
  run: Run & { cap: number },
  workspace: Workspace,
): Promise<RunContext> {
  const { options, emit = () => {}, resume, agent } = job;
  writeRecord(join(run.folder, OPTIONS_FILE), options);
  saveRun(run);
  emit({ type: 'started', run, resumed: resume !== undefined });

  const notice = memoized((text: string) => emit({ type: 'notice', text }));
  const journal = journalOf(run.folder);
  const scheduler = new Scheduler({
    ...job,
    journal,
    earlier: journal.everything().filter(isAttempt),
    cap: run.cap,
    maxRequests: options.maxRequests,
    concurrency: options.concurrency,
    onUsage: ({ calls }) => emit({ type: 'calls', spent: calls }),
    onNotice: notice,
  });
  for (const text of agent.notices) notice(text);
  const earlier = await earlierRunOf(run, journal);
  const askWithin = helperAsker(scheduler, options.models, earlier.answer);
  const budget = new Budget(run.cap - callsOfFormat1(journal));
  return { ...job, emit, run, journal, workspace, scheduler, budget, askWithin, earlier, leftOut: new Set(), notice };
}

function finish(context: RunContext, findings: Findings): Result {
  const { target, options, run, scheduler, budget, leftOut } = context;
  const result: Result = {
    ...resultOf(context, run.job, findings),
    run: { id: run.id, folder: run.folder },
    model: scheduler.models.held,
    usage: scheduler.usage,
    leftOut: leftOut.size,
    elapsedSeconds: (Date.now() - run.activeAt) / 1000,
  };
  const { verdict, usage, before, after } = result;
  if (run.job === 'evolve' && verdict.outcome !== 'dry run') {
    writeFile(join(run.folder, 'baseline.md'), before?.text ?? '');
    writeFile(join(run.folder, 'evolved.md'), after.text);
  }
  writeRecord(join(run.folder, 'metrics.json'), metricsOf(result));
  writeRecord(join(run.folder, RESULT_FILE), result);
  if (options.saveTasks) context.notice(storeWithTarget(target, tasksOfRun(run.folder), findings));
  // Tasks that this run stored are no change that would outdate it.
  const inputs = options.saveTasks ? inputsOf(target, options) : run.inputs;
  // Last, so that a run counts as ended only when all its files are there.
  const ranOut = budget.ranOut && verdict.outcome === 'inconclusive';
  const end = {
    outcome: verdict.outcome,
    gain: gainOf(result),
    calls: usage.calls,
    requests: usage.requests,
    evolvedHash: sha256(after.text),
    ranOut,
    needsReview: result.needsReview,
    lessons: result.lessonMarks,
  };
  saveRun({ ...run, inputs, end });
  return result;
}
