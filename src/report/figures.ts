import { byteSize, count, grouped, points, signed } from '../core/text.ts';
import { describeGain } from '../gates/holdout.ts';
import { savings, tokensPerTask } from '../jobs/metrics.ts';
import type { Result } from '../jobs/result.ts';

/** The table of a result, for the terminal, the page and Markdown alike. */
export function figuresOf(result: Result): { head: string[]; rows: string[][] } {
  const { before, after, comparison } = result;
  const wasRun = result.rows.length > 0;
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
        points(before?.score ?? 0),
        wasRun ? points(after.score ?? 0) : '-',
        comparison ? describeGain(comparison, '') : '',
      ),
      amounts('Bytes', byteSize(before?.text ?? ''), byteSize(after.text)),
      ...(tokens[1] ? [amounts('Tokens a task', ...tokens)] : []),
    ],
  };
}

export function describeCost({ usage, elapsedSeconds, model, leftOut }: Result): string {
  const roles = Object.entries(usage.byRole)
    .map(([role, calls]) => `${role} ${calls}`)
    .join(', ');
  const failed = usage.failed ? `; ${usage.failed} failed and were retried` : '';
  const cost = `${grouped(usage.calls)} calls (${roles}${failed}), ${grouped(usage.requests)} API requests, ${grouped(usage.tokens)} tokens, ${Math.round(elapsedSeconds)} s`;
  return `${cost}${model ? `; answered by ${model}` : ''}; ${count(leftOut, 'task')} left out`;
}

export function describeSavings(result: Result): string | undefined {
  if (result.options.goal !== 'shrink' || result.verdict.outcome !== 'accepted') return undefined;
  const { bytes, tokens } = savings(result);
  return `Saves ${grouped(bytes)} bytes, about ${grouped(tokens)} tokens, on every request that loads it.`;
}
