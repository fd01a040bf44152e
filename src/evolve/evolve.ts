import { statSync } from 'node:fs';
import { needsCanary } from '../agents/registry.ts';
import { checkWritable } from '../apply/replace.ts';
import { EXIT, InputError, MeasureError } from '../core/errors.ts';
import type { Task } from '../core/task.ts';
import { byteSize, count, grouped } from '../core/text.ts';
import { allTasks, sizesOf, splitTasks } from '../datasets/split.ts';
import { lineage } from '../engines/engine.ts';
import { Proposer } from '../engines/proposer.ts';
import { valScore } from '../engines/validation.ts';
import { StaticGates } from '../gates/static.ts';
import { checkCanary } from './canary.ts';
import { chooseFinalist } from './finalist.ts';
import { describeTasks, engineFor, expectedSizes, makePlan, refuseSmallCap, tooFewTasks } from './plan.ts';
import { fillHoldout, prove } from './proof.ts';
import { type Findings, NO_FINDINGS, type Result, taskRows, type Verdict } from './result.ts';
import { firstLook, NEARLY_PERFECT, runSearch } from './search.ts';
import { evaluatorFor, inSession, type Job, resultOf, type Session } from './session.ts';
import { briefing, type Material, makeTasks, readMaterial, saveTasks, sourcingCalls } from './task-source.ts';
import { alreadyPasses, decide, ENOUGH_TO_GENERALISE, nothingFound, TRY_SHRINK } from './verdict.ts';

const MIN_SHRINK_PERCENT = 10;

/** The pipeline: tasks, search, audit, holdout, verdict. It never writes the target. */
export async function evolve(job: Job): Promise<Result> {
  const read = () => readMaterial(job, [job.target.text]);
  const material = job.resume ? undefined : await read();
  if (material) refuseWhatCannotWork(job, material);
  if (material?.golden && job.options.dryRun) {
    announce(job, material);
    return resultOf(job, 'evolve', dryRun(job, material.golden));
  }
  return inSession(job, 'evolve', async (session) =>
    pipeline(session, await session.journal.remember('material', () => material ?? read())),
  );
}

/** The most calls that a job can make. */
export function mostCalls(job: Job, material: Material): number {
  const { dryRun: isDry, maxCalls = Number.POSITIVE_INFINITY } = job.options;
  return isDry ? Math.min(maxCalls, sourcingCalls(material, job)) : makePlan(job, material).cap;
}

async function pipeline(session: Session, material: Material): Promise<Findings> {
  const { target, options, scheduler, emit } = session;
  announce(session, material);
  const cap = mostCalls(session, material);
  scheduler.limit = cap;
  if (needsCanary(options) && !options.dryRun) await checkCanary(session);
  const brief = briefing(session, [target.text]);
  const tasks = await makeTasks(session, material, brief);
  const drawn = splitTasks(tasks);
  saveTasks(session, allTasks(drawn));
  if (options.dryRun) return dryRun(session, tasks);
  emit({ type: 'tasks', sizes: sizesOf(drawn) });
  const shortage = tooFewTasks(sizesOf(drawn));
  if (shortage) throw new MeasureError(shortage);

  const plan = makePlan(session, material, tasks);
  const evaluator = evaluatorFor(session, target.text);
  scheduler.limit = Math.min(cap, plan.searchUntil);
  let { sets, score } = await firstLook(session, evaluator, drawn, brief);
  if (sets !== drawn) saveTasks(session, allTasks(sets));
  const gates = staticGates(session);
  gates.guard(allTasks(sets));
  const unchanged = async (verdict: Verdict, progress: Findings['progress'] = []): Promise<Findings> => ({
    ...NO_FINDINGS,
    ...versions(session, target.text, score, score),
    verdict,
    progress,
    sizes: sizesOf(sets),
    gates: await gates.check(target.text),
  });
  const isNearlyPerfect = options.goal === 'improve' && score > NEARLY_PERFECT;
  if (isNearlyPerfect && options.evalSource === 'synthetic') return unchanged(alreadyPasses(score));

  const proposer = new Proposer(
    session.ask,
    { about: target.about, rewriteGuide: target.rewriteGuide, allowance: gates.allowance },
    async (text) => {
      const failed = (await gates.check(text)).find(({ passed }) => !passed);
      return failed && `failed the ${failed.name} gate: ${failed.detail}`;
    },
  );
  const {
    finalists: [best, ...others],
    progress,
  } = await runSearch(session, evaluator, proposer, sets);
  if (!best)
    return unchanged(
      isNearlyPerfect ? alreadyPasses(score) : nothingFound(options.goal, proposer.rejected.at(-1)),
      progress,
    );

  emit({ type: 'stage', text: 'Auditing the best rewrite' });
  scheduler.limit = plan.auditUntil;
  const { candidate, audit } = await chooseFinalist(session, proposer, [best, ...others]);
  scheduler.limit = cap;
  if (audit.gate.passed) {
    sets = await fillHoldout(session, sets, brief);
    saveTasks(session, allTasks(sets));
  }
  const proof = audit.gate.passed ? await prove(session, evaluator, candidate.text, sets) : undefined;
  const { comparison, pairs = [] } = proof ?? {};
  const rulings = [...(await gates.check(candidate.text)).map((gate) => ({ gate })), audit, ...(proof?.rulings ?? [])];
  return {
    ...versions(session, candidate.text, comparison?.before ?? score, comparison?.after ?? score),
    verdict: decide(rulings, comparison, options.goal),
    gates: rulings.map(({ gate }) => gate),
    sizes: sizesOf(sets),
    comparison,
    rows: taskRows(
      pairs.map(({ before }) => before),
      pairs.map(({ after }) => after),
    ),
    lineage: lineage(candidate).map((step) => ({ reason: step.reason, score: step.val && valScore(step) })),
    progress,
    added: audit.added,
  };
}

/** All that can be known to fail is refused before the first call. */
function refuseWhatCannotWork(job: Job, material: Material): void {
  const { options, target } = job;
  engineFor(options);
  if (options.dryRun) return;
  const shortage = tooFewTasks(expectedSizes(job, material));
  if (shortage) throw new InputError(shortage);
  refuseSmallCap(makePlan(job, material));
  if (options.apply) checkWritable(target.path);
}

function announce(job: Job, material: Material): void {
  const { target, options, emit } = job;
  const size = byteSize(target.file.text);
  const engine = engineFor(options);
  const bounds = engine.mostCalls ? `, ${count(options.generations, 'generation')} of ${options.population}` : '';
  const steps = [describeTasks(job, material), `search: ${engine.name}${bounds}, seed ${options.seed}`];
  emit({
    type: 'plan',
    target: `${target.path} (${target.type}, ${count(size, 'byte')})`,
    steps,
    mostCalls: mostCalls(job, material),
  });
  for (const text of target.warnings) emit({ type: 'notice', text });
  if (statSync(target.path).nlink > 1) {
    emit({
      type: 'notice',
      text: 'The file has another hard link, which would keep the old text after an apply. Make that one a symbolic link.',
    });
  }
  const isFixed = options.evalSource !== 'synthetic' && options.goal === 'improve' && !options.dryRun;
  const holdout = isFixed ? expectedSizes(job, material).holdout : Number.POSITIVE_INFINITY;
  if (holdout < ENOUGH_TO_GENERALISE) {
    emit({
      type: 'notice',
      text: `With ${count(holdout, 'holdout task')}, only a large gain can be proven. 20 or more tasks give a fair chance.`,
    });
  }
  if (size > options.maxBytes && options.goal === 'improve') {
    emit({
      type: 'notice',
      text: `The file is over its cap of ${grouped(options.maxBytes)} bytes, so a rewrite must make it smaller. ${TRY_SHRINK}`,
    });
  }
}

function dryRun(job: Job, tasks: Task[]): Findings {
  const sizes = sizesOf(splitTasks(tasks));
  return {
    ...NO_FINDINGS,
    ...versions(job, job.target.text),
    verdict: {
      outcome: 'dry run',
      summary: 'Dry run — skipping optimization.',
      advice: tooFewTasks(sizes),
      exitCode: EXIT.ok,
    },
    gates: staticGates(job).baseline(),
    sizes,
  };
}

function staticGates({ target, options }: Job): StaticGates {
  return new StaticGates(target, {
    maxBytes: options.maxBytes,
    maxGrowthPercent: options.maxGrowth,
    growthBase: options.unattended?.growthBase ?? byteSize(target.file.text),
    minShrinkPercent: options.goal === 'shrink' ? MIN_SHRINK_PERCENT : undefined,
  });
}

function versions({ target }: Job, text: string, before?: number, after?: number): Pick<Findings, 'before' | 'after'> {
  return {
    before: { name: 'Baseline', text: target.file.text, score: before },
    after: { name: 'Evolved', text: target.render(text), score: after },
  };
}
