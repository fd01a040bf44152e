import { join } from 'node:path';
import type { Agent } from '../agents/agent.ts';
import { type Ask, helperAsker } from '../agents/helpers.ts';
import { createAgent } from '../agents/registry.ts';
import { type Meter, Scheduler } from '../agents/scheduler.ts';
import { ServiceStop } from '../agents/stops.ts';
import type { Wait } from '../agents/throttle.ts';
import { attempt, ExplainedError, InputError } from '../core/errors.ts';
import { withLock } from '../core/lock.ts';
import { realPath } from '../core/paths.ts';
import { readRecord, writeFile, writeRecord } from '../core/stored.ts';
import { sha256 } from '../core/text.ts';
import { Journal } from '../runs/journal.ts';
import { createRun, present, type Run, saveRun } from '../runs/store.ts';
import { Evaluator } from '../scoring/evaluator.ts';

import type { Target } from '../targets/target.ts';
import type { Emit } from './events.ts';
import { metricsOf } from './metrics.ts';
import type { Options } from './options.ts';
import { type Findings, RESULT_FILE, type Result } from './result.ts';

export interface Job {
  target: Target;
  options: Options;
  emit: Emit;
  /** A stopped run to go on with. */
  resume?: Run;
  meter?: Meter;
  /** By default, the agent that the options choose, and real time. */
  agent?: Agent;
  wait?: Wait;
}

/** A run in progress: its folder, and its way to the model. */
export interface Session extends Job {
  run: Run;
  agent: Agent;
  journal: Journal;
  scheduler: Scheduler;
  ask: Ask;
  notice(text: string): void;
}

const OPTIONS_FILE = 'options.json';

export function storedOptions(run: Run): Options {
  const options = readRecord<Options>(join(run.folder, OPTIONS_FILE));
  if (!options)
    throw new InputError(`${run.folder} has lost its ${OPTIONS_FILE}, so it cannot be resumed. Start a new run.`);
  return options;
}

/** Opens a run, does the work, and stores what it found. One run at a time has a target. */
export async function inSession(
  job: Job,
  kind: Run['job'],
  work: (session: Session) => Promise<Findings>,
): Promise<Result> {
  const { target, options } = job;
  const agent = job.agent ?? createAgent(target, options);
  // Evaluations write nothing of the target's, so they only need to keep out of each other's folders.
  const subject = kind === 'evolve' ? realPath(target.path) : (job.resume?.folder ?? `${process.pid}`);
  const busy = `Another run is at work on ${target.path}. Wait for it to end, or stop it.`;
  try {
    return await withLock(`run ${subject}`, busy, async () => {
      const session = open(job, kind, agent);
      const { run, scheduler } = session;
      const findings = await work(session).catch((error) => {
        // A replay would meet the same replies, and fail the same way.
        const isHopeless = error instanceof ExplainedError && !(error instanceof ServiceStop);
        if (isHopeless) attempt(() => saveRun({ ...run, end: { outcome: 'failed', calls: scheduler.usage.calls } }));
        throw error;
      });
      return finish(session, findings);
    });
  } finally {
    agent.close();
  }
}

/** `intent` is the text that states what the owner wants. */
export function evaluatorFor({ target, scheduler, ask, options, notice }: Session, intent: string): Evaluator {
  const expanded = target.expand?.(intent) ?? intent;
  return new Evaluator({
    target,
    scheduler,
    ask,
    model: options.models.trial,
    intent: expanded,
    options,
    onNotice: notice,
  });
}

export function resultOf({ target, options }: Job, job: Run['job'], findings: Findings): Result {
  return {
    ...findings,
    job,
    target: { name: target.name, path: target.path, type: target.type },
    options,
    usage: { calls: 0, byRole: {}, failed: 0, requests: 0, tokens: 0 },
    elapsedSeconds: 0,
    timestamp: new Date(Date.now()).toISOString(),
  };
}

function open(job: Job, kind: Run['job'], agent: Agent): Session {
  const { target, options, emit, resume, meter, wait } = job;
  const run = resume
    ? reopen(resume, target)
    : createRun(target, options.output, {
        job: kind,
        unattended: options.unattended !== undefined,
        userHash: options.unattended?.userHash,
      });
  if (!resume) writeRecord(join(run.folder, OPTIONS_FILE), options);
  saveRun(run);
  emit({ type: 'started', run, resumed: resume !== undefined });

  const notice = (text: string) => emit({ type: 'notice', text });
  const journal = new Journal(join(run.folder, 'journal.jsonl'));
  const scheduler = new Scheduler({
    agent,
    journal,
    meter,
    wait,
    concurrency: options.concurrency,
    onUsage: ({ calls }) => emit({ type: 'calls', spent: calls }),
    onNotice: notice,
  });
  for (const text of agent.notices) notice(text);
  return { ...job, run, agent, journal, scheduler, ask: helperAsker(scheduler, options.models), notice };
}

function reopen(stopped: Run, target: Target): Run {
  // Read again under the lock: another process may have finished it meanwhile.
  const run = present(stopped);
  if (run.end)
    throw new InputError(`Run ${run.id} has ended (${run.end.outcome}), so it cannot be resumed. Start a new run.`);
  if (run.baselineHash !== sha256(target.file.bytes)) {
    throw new InputError(
      `${target.path} has changed since run ${run.id} began, so that run cannot go on. Start a new one.`,
    );
  }
  return { ...run, activeAt: Date.now() };
}

function finish(session: Session, findings: Findings): Result {
  const { run, scheduler } = session;
  const result: Result = {
    ...resultOf(session, run.job, findings),
    run: { id: run.id, folder: run.folder },
    usage: scheduler.usage,
    elapsedSeconds: (Date.now() - run.activeAt) / 1000,
  };
  if (run.job === 'evolve' && result.verdict.outcome !== 'dry run') {
    writeFile(join(run.folder, 'baseline.md'), result.before?.text ?? '');
    writeFile(join(run.folder, 'evolved.md'), result.after.text);
  }
  writeRecord(join(run.folder, 'metrics.json'), metricsOf(result));
  writeRecord(join(run.folder, RESULT_FILE), result);
  // Last, so that a run counts as ended only when all its files are there.
  const { verdict, comparison, usage, after } = result;
  saveRun({
    ...run,
    end: { outcome: verdict.outcome, gain: comparison?.gain.mean, calls: usage.calls, evolvedHash: sha256(after.text) },
  });
  return result;
}
