import { statSync } from 'node:fs';
import { checkWritable } from '../apply/replace.ts';
import type { Budget } from '../calls/budget.ts';
import { EXIT, InputError, MeasureError } from '../core/errors.ts';
import type { Task } from '../core/task.ts';
import { byteSize, count, grouped } from '../core/text.ts';
import { lineage } from '../engines/candidate.ts';
import { Proposer } from '../engines/proposer.ts';
import { valScore } from '../engines/validation.ts';
import { StaticGates } from '../gates/static.ts';
import { allTasks, sizesOf, splitTasks } from '../tasks/split.ts';
import { evaluatorFor } from './evaluator.ts';
import { chooseFinalist } from './finalist.ts';
import { describeTasks, engineFor, expectedSizes, makePlan, refuseSmallCap, tooFewTasks } from './plan.ts';
import { preflight } from './preflight.ts';
import { fillHoldout, prove } from './proof.ts';
import { type Findings, NO_FINDINGS, type Result, taskRows, type Verdict } from './result.ts';
import { type Job, type RunContext, resultOf, withRun } from './run.ts';
import { cached, firstLook, NEARLY_PERFECT, runSearch } from './search.ts';
import { makeTasks, readTaskSource, saveTasks, sourcingCalls, type TaskSource, taskWriterFor } from './task-source.ts';
import { alreadyPasses, decide, ENOUGH_TO_GENERALISE, nothingFound, TRY_SHRINK } from './verdict.ts';

const MIN_SHRINK_PERCENT = 10;

/** The pipeline: tasks, search, audit, holdout, verdict. It never writes the target. */
export async function evolve(job: Job): Promise<Result> {
  const source = readTaskSource(job, [job.target.text]);
  refuseWhatCannotWork(job, source);
  if (source.golden && job.options.dryRun) {
    announce(job, source);
    return resultOf(job, 'evolve', dryRun(job, source.golden));
  }
  return withRun(job, { kind: 'evolve', cap: mostCalls(job, source) }, (context) => pipeline(context, source));
}

/** The most calls that a job can make. */
export function mostCalls(job: Job, source = readTaskSource(job, [job.target.text])): number {
  const { dryRun: isDry, maxCalls = Number.POSITIVE_INFINITY } = job.options;
  return isDry ? Math.min(maxCalls, sourcingCalls(source, job)) : makePlan(job, source).cap;
}

async function pipeline(context: RunContext, source: TaskSource): Promise<Findings> {
  const { target, options, budget, emit } = context;
  announce(context, source);
  await context.journal.remember('source', () => source);
  if (!options.dryRun) await preflight(context, source.golden ?? []);
  const writer = taskWriterFor(context, [target.text]);
  const tasks = await makeTasks(context, source, writer);
  const drawn = splitTasks(tasks);
  saveTasks(context, allTasks(drawn));
  if (options.dryRun) return dryRun(context, tasks);
  emit({ type: 'tasks', sizes: sizesOf(drawn) });
  const shortage = tooFewTasks(sizesOf(drawn));
  if (shortage) throw new MeasureError(shortage);

  const plan = makePlan(context, source, tasks);
  const evaluator = await evaluatorFor(context, target.text);
  const searchBudget = budget.reserving(plan.cap - plan.searchUntil);
  const trials = {
    cost: evaluator.cost,
    evaluate: cached(evaluator, searchBudget),
    remaining: () => searchBudget.left,
  };
  let { sets, score } = await firstLook(context, trials, drawn, writer);
  if (sets !== drawn) saveTasks(context, allTasks(sets));
  const gates = staticGates(context);
  gates.guard(allTasks(sets));
  const unchanged = async (verdict: Verdict, progress: Findings['progress'] = []): Promise<Findings> => ({
    ...NO_FINDINGS,
    ...versions(context, target.text, score, score),
    verdict,
    progress,
    sizes: sizesOf(sets),
    gates: gates.check(target.text),
  });
  const isNearlyPerfect = options.goal === 'improve' && score > NEARLY_PERFECT;
  if (isNearlyPerfect && options.evalSource === 'synthetic') return unchanged(alreadyPasses(score));

  const proposerWithin = (part: Budget) =>
    new Proposer(
      context.askWithin(part),
      { about: target.about, rewriteGuide: target.rewriteGuide, allowance: gates.allowance },
      (text) => {
        const failed = gates.check(text).find(({ passed }) => !passed);
        return failed && `failed the ${failed.name} gate: ${failed.detail}`;
      },
    );
  const proposer = proposerWithin(searchBudget);
  const {
    finalists: [best, ...others],
    progress,
  } = await runSearch(context, trials, proposer, sets);
  if (!best)
    return unchanged(
      isNearlyPerfect ? alreadyPasses(score) : nothingFound(options.goal, proposer.rejected.at(-1)),
      progress,
    );

  emit({ type: 'stage', text: 'Auditing the best rewrite' });
  const auditBudget = budget.reserving(plan.cap - plan.auditUntil);
  const { candidate, audit } = await chooseFinalist(
    context,
    proposerWithin(auditBudget),
    [best, ...others],
    auditBudget,
  );
  if (audit.gate.passed) {
    sets = await fillHoldout(context, sets, writer);
    saveTasks(context, allTasks(sets));
  }
  const proof = audit.gate.passed ? await prove(context, evaluator, candidate.text, sets) : undefined;
  const { comparison, pairs = [] } = proof ?? {};
  const rulings = [...gates.check(candidate.text).map((gate) => ({ gate })), audit, ...(proof?.rulings ?? [])];
  return {
    ...versions(context, candidate.text, comparison?.before ?? score, comparison?.after ?? score),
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
function refuseWhatCannotWork(job: Job, source: TaskSource): void {
  const { options, target } = job;
  if (options.dryRun) return;
  const shortage = tooFewTasks(expectedSizes(job, source));
  if (shortage) throw new InputError(shortage);
  refuseSmallCap(makePlan(job, source));
  if (options.apply) checkWritable(target.path);
}

function announce(job: Job, source: TaskSource): void {
  const { target, options, emit = () => {} } = job;
  const size = byteSize(target.file.text);
  const engine = engineFor(options);
  const bounds = engine.mostCalls ? `, ${count(options.generations, 'generation')} of ${options.population}` : '';
  const steps = [describeTasks(job, source), `search: ${engine.name}${bounds}, seed ${options.seed}`];
  emit({
    type: 'plan',
    target: `${target.path} (${target.type}, ${count(size, 'byte')})`,
    steps,
    mostCalls: mostCalls(job, source),
  });
  for (const text of target.warnings) emit({ type: 'notice', text });
  if (statSync(target.path).nlink > 1) {
    emit({
      type: 'notice',
      text: 'The file has another hard link, which would keep the old text after an apply. Make that one a symbolic link.',
    });
  }
  const isFixed = options.evalSource !== 'synthetic' && options.goal === 'improve' && !options.dryRun;
  const holdout = isFixed ? expectedSizes(job, source).holdout : Number.POSITIVE_INFINITY;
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
