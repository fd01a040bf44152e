import { EXIT } from '../../core/errors.ts';
import { points } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Version } from '../../core/trial.ts';
import { RERUNS } from '../../gates/must-pass.ts';
import { isProse } from '../../gemini/imports.ts';
import { readerOf } from '../../grading/method.ts';
import type { RuleText } from '../../rules/locate.ts';
import { journalOf } from '../../runs/journal.ts';
import { forItsAgent } from '../../targets/load.ts';
import type { Target } from '../../targets/target.ts';
import { costWithin, guessRules } from '../estimate.ts';
import type { Plan } from '../evolve/plan.ts';
import { CALLS_PER_RULE, judgedCost, openingCalls, refuseSmallCap } from '../evolve/plan.ts';
import { adviceOnUntested } from '../evolve/verdict.ts';
import { BUDGETS } from '../options.ts';
import { evaluatorFor } from '../prepare/evaluator.ts';
import { learnLessons, NO_LESSONS } from '../prepare/lessons.ts';
import { preflight } from '../prepare/preflight.ts';
import { noteWhatIsStale } from '../prepare/stale.ts';
import type { TaskSource } from '../prepare/task-source.ts';
import { describeSource, readTaskSource } from '../prepare/task-source.ts';
import { prepareTestSet, TASKS_OF_A_RULE } from '../prepare/test-set.ts';
import type { Findings, Result } from '../result/result.ts';
import { NO_FINDINGS } from '../result/result.ts';
import type { Job } from '../run.ts';
import { withRun } from '../run.ts';
import { COMPARISON_CALLS, compareVersions, scoreAlone } from './measure.ts';
import type { OtherVersion } from './other-version.ts';
import { readOtherVersion, widenedFor } from './other-version.ts';

/** The pipeline without its middle: rules, tasks and trials, alone or against another version. It never writes the target. */
export async function evaluateFile(named: Job): Promise<Result> {
  const given = forItsAgent(named);
  const other = await otherVersionOf(given);
  const job = other?.fileText ? { ...given, target: widenedFor(given.target, other.fileText) } : given;
  const { target, options } = job;
  const older = other && versionOf(target, other);
  const isSame =
    older?.text === target.text && Object.entries(other?.imports ?? {}).every(([path, text]) => text === textOf(path));
  const source = readTaskSource(
    job,
    [target.text, ...(older?.text ? [older.text] : [])],
    options.storedTasks ? other?.taskFiles : [],
  );
  const plan = planEvaluation(job, source, older !== undefined && !isSame);
  refuseSmallCap(plan);

  return withRun(job, { kind: 'eval', cap: plan.cap }, async (context) => {
    const { journal, emit } = context;
    if (other) await journal.remember('other version', () => other);
    if (other && isSame && options.minScore === undefined) return sameVersions(target, other);
    const likely = source.golden || options.datasetSize ? plan.least : plan.capFor(guessRules(job));
    const steps = [describeSource(job, source), ...(other ? [`against: ${other.name}`] : [])];
    emit({
      type: 'plan',
      target: `${target.path} (${target.type})`,
      steps,
      cost: costWithin(job, plan.cap, [likely, likely]),
    });
    for (const text of target.warnings) context.notice(text);
    const deadFacts = await noteWhatIsStale(context);
    await preflight(context, source.golden ?? []);

    const olderTexts = older?.text && !isSame ? ruleTextsOfOther(older) : undefined;
    const lessons = source.requests ? await learnLessons(context) : NO_LESSONS;
    const set = await prepareTestSet(context, {
      lessons,
      source,
      deadFacts,
      olderTexts,
      seesHoldout: true,
      rulesThatFit: plan.rulesThatFit,
    });
    const evaluation = { context, set, evaluator: await evaluatorFor(context, set, older ?? { text: target.text }) };
    emit({ type: 'stage', text: 'Running the tasks' });
    const findings = await (other && older && !isSame
      ? compareVersions(evaluation, other, older)
      : scoreAlone(evaluation));
    return withMinScore(findings, options.minScore, adviceOnUntested(set, plan));
  });
}

async function otherVersionOf({ target, options: { against }, resume }: Job): Promise<OtherVersion | undefined> {
  const stored = resume && journalOf(resume.folder).read<OtherVersion>('other version')[0];
  return stored ?? (against ? readOtherVersion(target, against) : undefined);
}

function versionOf(target: Target, { fileText, imports }: OtherVersion): Version {
  return fileText === null ? { text: null } : { text: fileText.trim() && target.extract(fileText), imports };
}

function ruleTextsOfOther({ text, imports = {} }: Version): RuleText[] {
  const prose = Object.entries(imports).filter(([path]) => isProse(path));
  return [{ text: text ?? '' }, ...prose.map(([importPath, content]) => ({ importPath, text: content }))];
}

/** The user's rows, or a number of tasks that they asked for, are all run. Otherwise as many rules are tested as fit. */
function planEvaluation(job: Job, source: TaskSource, isComparison: boolean): Omit<Plan, 'after'> {
  const { repeat, maxCalls, datasetSize, evalDataset, budget } = job.options;
  const opening = openingCalls(job, source);
  const spare = isComparison ? COMPARISON_CALLS.spare : 0;
  const each = repeat * (isComparison ? COMPARISON_CALLS.perRule : CALLS_PER_RULE.survey + Number(repeat > 1));
  const capFor = (rules: number) => opening + spare + Math.ceil(rules * each);
  const tasks = source.golden?.length ?? datasetSize;
  if (!tasks) {
    const cap = maxCalls ?? BUDGETS[budget] * repeat;
    return { cap, least: capFor(1), capFor, rulesThatFit: () => Math.floor((cap - opening - spare) / each) };
  }
  const isJudged = source.golden?.some((task) => readerOf(task, job.options)) ?? true;
  const trials = tasks * repeat * (isComparison ? 2 : 1);
  const least = opening + (isJudged ? judgedCost(job.options)(trials) : trials);
  const reruns = isComparison ? 2 * RERUNS * (source.golden ?? []).filter(({ mustPass }) => mustPass).length : 0;
  // The rest is room for retries, and for a closer look.
  const forRows = Math.ceil(1.5 * least) + reruns + 2 * spare + 10;
  const cap = maxCalls ?? forRows + (source.storedIn ? BUDGETS[budget] * repeat : 0);
  if (evalDataset || datasetSize) return { cap, least, capFor, rulesThatFit: () => Number.POSITIVE_INFINITY };
  // Every task is run, also those that are written for the rules without a row.
  const eachFurther = 1.1 * TASKS_OF_A_RULE.usual * repeat * (isComparison ? 4 : 1);
  return {
    cap,
    least,
    capFor: (rules) => least + spare + Math.ceil(rules * eachFurther),
    rulesThatFit: (_, withRows) => withRows + Math.floor(Math.max(0, cap - least - spare) / eachFurther),
  };
}

function sameVersions({ file: { text } }: Target, { name, fileText }: OtherVersion): Findings {
  const summary = `The file and its imports are the same as in "${name}", so nothing was run.`;
  return {
    ...NO_FINDINGS,
    verdict: { outcome: 'no clear difference', summary, exitCode: EXIT.ok },
    before: { name, text: fileText ?? '' },
    after: { name: 'This file', text },
  };
}

function withMinScore(findings: Findings, minScore: number | undefined, advice: string[]): Findings {
  const score = findings.after.score ?? 0;
  const gate = {
    name: 'min_score',
    passed: score * 100 >= (minScore ?? 0) - 1e-9,
    detail: `${points(score)}, at least ${minScore}`,
  };
  const gates = [...findings.gates, ...(minScore === undefined ? [] : [gate])];
  const exitCode = gates.every(({ passed }) => passed) ? EXIT.ok : EXIT.notAccepted;
  return {
    ...findings,
    gates,
    verdict: {
      ...findings.verdict,
      exitCode,
      advice: [findings.verdict.advice, ...advice].filter(Boolean).join(' ') || undefined,
    },
  };
}
