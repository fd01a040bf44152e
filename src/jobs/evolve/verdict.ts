import { EXIT } from '../../core/errors.ts';
import type { Rule } from '../../core/rule.ts';
import { count, signed } from '../../core/text.ts';
import type { Change } from '../../engines/engine.ts';
import type { Ruling } from '../../gates/gate.ts';
import { MORE_CALLS } from '../../gates/gate.ts';
import type { Comparison } from '../../gates/pairs.ts';
import { describeGain } from '../../gates/pairs.ts';
import type { GradedTrial } from '../../grading/graded.ts';
import { isBroken, tally } from '../../grading/tally.ts';
import type { Outcome } from '../../runs/store.ts';
import type { Verdict } from '../result/result.ts';

const NEXT_STEPS =
  'To add what the file lacks, use --want "…" or --eval-source session. "eval --against none" shows which rules the model keeps without the file, and --goal shrink looks for a shorter text.';

interface Measured {
  goal: 'improve' | 'shrink';
  mended: number;
  comparison?: Comparison;
  /** The whole file's. */
  gain: number;
}

export function decideVerdict(rulings: Ruling[], { goal, mended, comparison, gain }: Measured): Verdict {
  const failed = rulings.filter(({ gate }) => !gate.passed);
  const firm = failed.find(({ toSettle }) => !toSettle)?.gate;
  const subject = goal === 'shrink' ? 'it' : `the ${mended === 1 ? 'rule' : count(mended, 'rule')} that it is for`;
  const figure = comparison
    ? `${subject} scored ${describeGain(comparison)} on ${count(comparison.tasks, 'unseen task')}`
    : 'it could not be measured';
  if (!failed.length) {
    const summary =
      goal === 'shrink'
        ? `The shorter text does as well: ${figure}.`
        : `The rewrite is better: ${figure}. Over all tested rules, that is about ${signed(100 * gain)} points.`;
    return { outcome: 'accepted', summary, exitCode: EXIT.ok };
  }
  if (!firm) return notAccepted('inconclusive', `The rewrite is not proven: ${figure}.`, failed[0]?.toSettle);
  const why =
    firm.name === 'holdout' ? `is not good enough: ${figure}.` : `failed the ${firm.name} gate (${firm.detail}).`;
  return notAccepted('rejected', `The rewrite ${why}`);
}

/** The survey found no broken rule, or only such as stand in an imported file. */
export function nothingToMend(rules: Rule[], trials: GradedTrial[], advice: string[]): Verdict {
  const tested = rules.filter(({ text }) => tally(text, trials).total);
  const broken = tested.filter(({ text }) => isBroken(tally(text, trials)));
  const imports = [...new Set(broken.flatMap(({ passage }) => passage?.importPath ?? []))];
  if (imports.length) {
    const commands = imports.map((path) => `"gemini-evolve evolve ${path}"`).join(' and ');
    return notAccepted(
      'rejected',
      'Every broken rule stands in an imported file, and a run rewrites only its target.',
      `Run ${commands}.`,
    );
  }
  const wishes = tested.filter(({ wish }) => wish).length;
  if (wishes) {
    const summary = `The agent does what you wish already, in ${count(trials.length, 'trial')}, so nothing was added.`;
    return notAccepted(
      'unchanged',
      summary,
      'If it slips in your own work, --eval-source session replays those moments.',
    );
  }
  const summary = `None of ${count(tested.length, 'tested rule')} is broken, in ${count(trials.length, 'trial')}.`;
  return notAccepted('unchanged', summary, [...advice, NEXT_STEPS].join(' '));
}

export function nothingFound(goal: Measured['goal'], tried: Change[], ranOut: boolean): Verdict {
  if (ranOut)
    return notAccepted('inconclusive', 'The search was cut short before it found a rewrite that helps.', MORE_CALLS);
  const summary =
    goal === 'shrink' ? 'No shorter text kept the rules and passed the gates.' : 'No rewrite mended a broken rule.';
  return notAccepted(
    'rejected',
    summary,
    tried.length ? 'What was tried is listed above.' : 'The model proposed no usable change.',
  );
}

function notAccepted(outcome: Outcome, summary: string, advice?: string): Verdict {
  return { outcome, summary, advice, exitCode: EXIT.notAccepted };
}
