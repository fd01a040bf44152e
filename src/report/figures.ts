import { byteSize, count, grouped, points, signed } from '../core/text.ts';
import { describeGain } from '../gates/pairs.ts';
import { improvementPercent, savings, tokensPerTask } from '../jobs/result/metrics.ts';
import type { Result } from '../jobs/result/result.ts';
import { gainOf } from '../jobs/result/result.ts';

/** The table of a result, for the terminal, the page and Markdown alike. */
export function figuresOf(result: Result): { head: string[]; rows: string[][] } {
  const { before, after, comparison, job, options } = result;
  const gain = gainOf(result);
  const isOfMendedRules = job === 'evolve' && options.goal === 'improve' && result.rules.length > 0;
  const scoreIn = (score: number | undefined) => (score === undefined ? '-' : points(score));
  const row = (name: string, earlier: string, later: string, change: string) =>
    before ? [name, earlier, later, change] : [name, later];
  const amounts = (name: string, earlier: number, later: number) =>
    row(name, grouped(earlier), grouped(later), earlier ? `${signed((100 * (later - earlier)) / earlier)}%` : '');
  const tokens = [tokensPerTask(result, 'before'), tokensPerTask(result, 'after')] as const;
  return {
    head: row('', before?.name ?? '', after.name, 'Change'),
    rows: [
      row(
        'Score',
        scoreIn(before?.score),
        scoreIn(comparison || job === 'eval' ? after.score : undefined),
        gain === undefined ? '' : signed(100 * gain),
      ),
      ...(comparison
        ? [
            row(
              isOfMendedRules ? 'Rules it is for' : 'Compared tasks',
              points(comparison.before),
              points(comparison.after),
              describeGain(comparison, ''),
            ),
          ]
        : []),
      amounts('Bytes', byteSize(before?.text ?? ''), byteSize(after.text)),
      ...(tokens[1] ? [amounts('Tokens a task', ...tokens)] : []),
    ],
  };
}

export function describeCost({ usage, elapsedSeconds, model, leftOut }: Result): string {
  const roles = Object.entries(usage.byRole).map(([role, calls]) => `${role} ${calls}`);
  const parts = [...roles, ...(usage.failed ? [count(usage.failed, 'failed attempt')] : [])].join(', ');
  const calls = `${count(usage.calls, 'call')}${parts && ` (${parts})`}`;
  const cost = `${calls}, ${count(usage.requests, 'API request')}, ${grouped(usage.tokens)} tokens, ${Math.round(elapsedSeconds)} s`;
  return `${cost}${model ? `; answered by ${model}` : ''}; ${count(leftOut, 'task')} left out`;
}

export function describeSavings(result: Result): string | undefined {
  if (result.options.goal !== 'shrink' || result.verdict.outcome !== 'accepted') return undefined;
  const { bytes, tokens } = savings(result);
  return `Saves ${grouped(bytes)} bytes, about ${grouped(tokens)} tokens, on every request that loads it.`;
}

export function describeWithoutFile({ withoutFile }: Result): string | undefined {
  if (!withoutFile?.total) return undefined;
  return `With no file at all, ${withoutFile.passed} of ${withoutFile.total} sampled holdout tasks pass as well. Such tasks prove nothing about the text.`;
}

/** Starts as the Python tool's line, which scripts look for. */
export function describeImprovement(result: Result): string {
  const { target, before, after } = result;
  const base = before?.score ? 'its old score' : 'the full score';
  return `Evolution improved ${target.name} by ${signed(improvementPercent(result))}% of ${base} (${points(before?.score ?? 0)} to ${points(after.score ?? 0)} points)`;
}
