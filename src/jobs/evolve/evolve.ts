import { statSync } from 'node:fs';
import { checkWritable } from '../../apply/replace.ts';
import type { Budget } from '../../calls/budget.ts';
import { EXIT, InputError } from '../../core/errors.ts';
import { seededRandom } from '../../core/random.ts';
import type { Rule } from '../../core/rule.ts';
import { isWanted, textsOf } from '../../core/rule.ts';
import { byteSize, count, grouped } from '../../core/text.ts';
import type { Search } from '../../engines/engine.ts';
import { mendableRules, proposer } from '../../engines/engine.ts';
import { pickTasks, taskPool } from '../../rules/pick.ts';
import { survey } from '../../rules/survey.ts';
import { forItsAgent } from '../../targets/load.ts';
import type { TaskSets } from '../../tasks/split.ts';
import { allTasks, seenTasks, sizesOf, splitTasks } from '../../tasks/split.ts';
import { costOfEvolving, guessRules } from '../estimate.ts';
import type { Options } from '../options.ts';
import { adviceOnUntested, openingCalls, refuseSmallCap } from '../prepare/call-plan.ts';
import { evaluatorFor } from '../prepare/evaluator.ts';
import { learnLessons, lessonMark, NO_LESSONS } from '../prepare/lessons.ts';
import { preflight } from '../prepare/preflight.ts';
import { rememberSeen } from '../prepare/seen-tasks.ts';
import { noteWhatIsStale } from '../prepare/stale.ts';
import type { TaskSource } from '../prepare/task-source.ts';
import { describeSource, readTaskSource } from '../prepare/task-source.ts';
import type { TestSet, TestSetOrder } from '../prepare/test-set.ts';
import { prepareTestSet } from '../prepare/test-set.ts';
import { refuseUnmeasured } from '../prepare/unmeasured.ts';
import type { Findings, Result } from '../result/result.ts';
import { NO_FINDINGS } from '../result/result.ts';
import { ruleRows } from '../result/rule-rows.ts';
import type { Job, RunContext } from '../run.ts';
import { resultOf, withRun } from '../run.ts';
import { storeWithTarget } from '../run-tasks.ts';
import { chooseFinalist } from './finalist.ts';
import { provenFindings, unchangedFindings, versions } from './findings.ts';
import type { Plan } from './plan.ts';
import { engineFor, makePlan } from './plan.ts';
import { prove } from './proof.ts';
import { staticGates } from './static-gates.ts';
import type { Surveyed } from './surveyed.ts';
import { nothingFound, nothingToMend } from './verdict.ts';

/** Finds the rules that break, mends them and proves it. It never writes the target. */
export async function evolve(given: Job): Promise<Result> {
  const job = forItsAgent(given);
  const source = readTaskSource(job);
  const plan = makePlan(job, source);
  refuseWhatCannotWork(job, source, plan);
  if (isFreeDryRun(job.options)) {
    announce(job, source, plan);
    await noteWhatIsStale(job);
    const sets = splitTasks(source.golden ?? []);
    const findings = dryRun(job, sets);
    if (job.options.saveTasks)
      job.emit?.({ type: 'notice', text: storeWithTarget(job.target, allTasks(sets), findings) });
    return resultOf(job, 'evolve', findings);
  }
  const cap = job.options.dryRun ? Math.min(plan.cap, 3 * openingCalls(job, source)) : plan.cap;
  return withRun(job, { kind: 'evolve', cap }, (context) => pipeline(context, source, plan));
}

function isFreeDryRun({ dryRun: isDry, evalDataset }: Options): boolean {
  return isDry && evalDataset !== undefined;
}

/** The most calls that a job can make. */
export function mostCalls(job: Job): number {
  return isFreeDryRun(job.options) ? 0 : makePlan(job, readTaskSource(job)).cap;
}

async function pipeline(context: RunContext, source: TaskSource, plan: Plan): Promise<Findings> {
  const { options } = context;
  announce(context, source, plan);
  const deadFacts = await noteWhatIsStale(context);
  if (!options.dryRun) await preflight(context, source.golden ?? []);
  const lessons = source.requests ? await learnLessons(context) : NO_LESSONS;
  const lessonMarks = lessons.chosen.map(lessonMark);
  const known = options.unattended?.knownLessons;
  if (known && lessonMarks.every((mark) => known.includes(mark))) return noNewLesson(context);
  return {
    ...(await mendAndProve(context, { source, lessons, deadFacts, rulesThatFit: plan.rulesThatFit }, plan)),
    lessonMarks,
  };
}

async function mendAndProve(context: RunContext, order: TestSetOrder, plan: Plan): Promise<Findings> {
  const { target, options, emit } = context;
  const set = await prepareTestSet(context, order);
  emit({ type: 'estimate', cost: costOfEvolving(context, plan.cap, set.tested.length) });
  if (options.dryRun)
    return { ...dryRun(context, set.sets, set.tested), rules: ruleRows(target, set, { before: [], after: [] }) };
  emit({ type: 'tasks', sizes: sizesOf(set.sets) });

  const surveyed = await surveyRules(context, set, plan);
  const advice = adviceOnUntested(set, plan);
  if (options.goal === 'improve' && !mendableRules(set.surveyed, surveyed.trials).length)
    return unchangedFindings(surveyed, nothingToMend(set.surveyed, surveyed.trials, advice));

  rememberSeen(target, seenTasks(set.sets));
  const searchBudget = surveyed.budgetFor('search');
  const found = await engineFor(options).search(searchFor(surveyed, searchBudget));
  if (!found.finalists.length)
    return unchangedFindings(surveyed, nothingFound(options.goal, found.tried, searchBudget.ranOut), found);

  const finalist = await chooseFinalist(surveyed, found.finalists);
  const proof = await prove(surveyed, finalist);
  return provenFindings(surveyed, found, finalist, proof);
}

async function surveyRules(context: RunContext, set: TestSet, plan: Plan): Promise<Surveyed> {
  const version = { text: context.target.text };
  const evaluator = await evaluatorFor(context, set, version);
  const [rules, tasks] = [textsOf(set.surveyed), seenTasks(set.sets)];
  const covering = pickTasks(new Map(set.tested.map(({ text }) => [text, 1])), taskPool(tasks), []);
  const budgetFor: Surveyed['budgetFor'] = (stage) => context.budget.reserving(plan.after(stage, covering.length));

  context.emit({ type: 'stage', text: `Trying ${count(rules.length, 'rule')}` });
  const trials = await survey({ evaluator, version, rules, tasks }, budgetFor('survey'), {
    isThorough: context.options.wishes.length > 0,
  });
  refuseUnmeasured(context, set, trials);
  const gates = staticGates(context, set.tested.filter(isWanted).length, set.deadFacts);
  gates.guard(allTasks(set.sets), set.rules);
  return { context, set, evaluator, gates, trials, budgetFor };
}

function searchFor({ context, set, evaluator, gates, trials }: Surveyed, budget: Budget): Search {
  const { target, options, emit } = context;
  emit({
    type: 'stage',
    startsSearch: true,
    text:
      options.goal === 'shrink' ? 'Shortening' : `Mending ${count(mendableRules(set.surveyed, trials).length, 'rule')}`,
  });
  return {
    original: target.text,
    rules: set.surveyed,
    allRules: set.rules,
    deadFacts: set.deadFacts,
    surveyed: trials,
    tasks: seenTasks(set.sets),
    propose: proposer(context.askWithin(budget), target),
    objection: gates.objection,
    allowance: gates.allowance,
    evaluator,
    budget,
    random: seededRandom(options.seed),
    options,
    onProgress: (text) => emit({ type: 'stage', text }),
  };
}

/** All that can be known to fail is refused before the first call. */
function refuseWhatCannotWork({ options, target }: Job, { golden }: TaskSource, plan: Plan): void {
  if (options.dryRun) return;
  if (golden?.every(({ split }) => split === 'holdout'))
    throw new InputError(
      'Every row is marked as holdout, which leaves none to learn from. Remove some of the "split" marks.',
    );
  refuseSmallCap(plan);
  if (options.apply) checkWritable(target.path);
}

function announce(job: Job, source: TaskSource, plan: Plan): void {
  const { target, options, emit = () => {} } = job;
  const size = byteSize(target.file.text);
  const engine = engineFor(options);
  const cost = costOfEvolving(job, plan.cap, Math.min(guessRules(job), plan.rulesThatFit(1, 0)));
  const bounds = engine.mostCalls ? `, ${count(options.generations, 'generation')} of ${options.population}` : '';
  const steps = [describeSource(job, source), `search: ${engine.name}${bounds}, seed ${options.seed}`];
  emit({ type: 'plan', target: `${target.path} (${target.type}, ${count(size, 'byte')})`, steps, cost });
  const notices = [...target.warnings];
  if ((statSync(target.path, { throwIfNoEntry: false })?.nlink ?? 0) > 1)
    notices.push(
      'The file has another hard link, which would keep the old text after an apply. Make that one a symbolic link.',
    );
  if (size > options.maxBytes && options.goal === 'improve')
    notices.push(
      `The file is over its cap of ${grouped(options.maxBytes)} bytes, so a rewrite must make it smaller. Try --goal shrink first.`,
    );
  for (const text of notices) emit({ type: 'notice', text });
}

function noNewLesson({ target }: Job): Findings {
  const verdict = {
    outcome: 'no new lesson',
    summary: 'The new chats hold no new lesson.',
    exitCode: EXIT.notAccepted,
  } as const;
  return { ...NO_FINDINGS, ...versions(target, target.text), verdict };
}

function dryRun(job: Job, sets: TaskSets, rules: Rule[] = []): Findings {
  return {
    ...NO_FINDINGS,
    ...versions(job.target, job.target.text),
    verdict: { outcome: 'dry run', summary: 'Dry run — skipping optimization.', exitCode: EXIT.ok },
    gates: staticGates(job, rules.filter(isWanted).length).baseline(),
    sizes: sizesOf(sets),
  };
}
