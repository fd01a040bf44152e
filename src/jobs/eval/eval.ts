import { EXIT } from '../../core/errors.ts';
import { points } from '../../core/text.ts';
import { textOf } from '../../core/text-file.ts';
import type { Version } from '../../core/trial.ts';
import { isProse } from '../../gemini/imports.ts';
import type { RuleText } from '../../rules/locate.ts';
import { journalOf } from '../../runs/journal.ts';
import { forItsAgent } from '../../targets/load.ts';
import type { Target } from '../../targets/target.ts';
import { costWithin, guessRules } from '../estimate.ts';
import { adviceOnUntested, refuseSmallCap } from '../prepare/call-plan.ts';
import { evaluatorFor } from '../prepare/evaluator.ts';
import { learnLessons, NO_LESSONS } from '../prepare/lessons.ts';
import { preflight } from '../prepare/preflight.ts';
import { noteWhatIsStale } from '../prepare/stale.ts';
import { describeSource, readTaskSource } from '../prepare/task-source.ts';
import { prepareTestSet } from '../prepare/test-set.ts';
import type { Findings, Result } from '../result/result.ts';
import { NO_FINDINGS } from '../result/result.ts';
import type { Job } from '../run.ts';
import { withRun } from '../run.ts';
import { compareVersions, scoreAlone } from './measure.ts';
import type { OtherVersion } from './other-version.ts';
import { readOtherVersion, widenedFor } from './other-version.ts';
import { planEvaluation } from './plan.ts';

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
