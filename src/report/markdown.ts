import { count, oneLine, printable } from '../core/text.ts';
import { failureFeedback, isFlaky, type Result } from '../jobs/result.ts';
import { describeCost, figuresOf } from './figures.ts';

/** Keeps the whole within the size of a pull request comment. */
const MOST_FAILURES = 30;

/** A summary for a pull request. */
export function markdownOf(result: Result): string {
  const { head, rows } = figuresOf(result);
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  const failed = result.rows.filter(({ after }) => after.some(({ passed }) => !passed));
  const failures = failed.slice(0, MOST_FAILURES).flatMap((row) => [
    `- ${code(row.task)}${isFlaky(row) ? ' (flaky)' : ''}`,
    ...failureFeedback(row)
      .slice(0, 4)
      .map((feedback) => `  - ${code(feedback)}`),
  ]);
  const sections = [
    [`### gemini-evolve: ${code(result.target.name)}, ${result.verdict.outcome}`],
    [head.map((title) => title && code(title).replaceAll('|', '\\|')), head.map(() => '---'), ...rows].map(line),
    result.gates.map(({ name, passed, detail }) => `- **${passed ? 'PASS' : 'FAIL'}** ${name}: ${code(detail)}`),
    failed.length ? [`${failed.length} of ${count(result.rows.length, 'task')} failed:`, '', ...failures] : [],
    [`Cost: ${describeCost(result)}`],
  ];
  return `${sections
    .filter(({ length }) => length)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

/** In a code span, nothing is markup and nobody is mentioned. The joiner also hides a name from bots that read the source. */
function code(text: string): string {
  return `\`${oneLine(printable(text), 300).replaceAll('`', "'").replaceAll('@', '@\u2060')}\``;
}
