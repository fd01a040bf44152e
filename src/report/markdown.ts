import { count, oneLine, printable } from '../core/text.ts';
import type { RuleRow, TaskRow } from '../jobs/result/result.ts';
import { failureFeedback, isFlaky, type Result } from '../jobs/result/result.ts';
import { describeCost, figuresOf } from './figures.ts';
import { describeDropped, ruleTableOf } from './rule-table.ts';

/** Keeps the whole within the size of a pull request comment. */
const MOST_FAILURES = 30;

/** A summary for a pull request. Nothing that comes from the user's chats is in it. */
export function markdownOf(whole: Result): string {
  const result = withoutLessons(whole);
  const figures = figuresOf(result);
  const rules = ruleTableOf(result);
  const ruleCells = rules.rows.map(({ cells }) =>
    cells.map((text, at) => (at === 1 || at === cells.length - 1 ? cell(text) : text)),
  );
  const sections = [
    [`### gemini-evolve: ${code(result.target.name)}, ${result.verdict.outcome}`],
    rules.rows.length ? table(rules.head, ruleCells) : [code(result.verdict.summary)],
    result.rules.slice(0, MOST_FAILURES).flatMap(exampleLines),
    table(figures.head, figures.rows),
    result.gates.map(({ name, passed, detail }) => `- **${passed ? 'PASS' : 'FAIL'}** ${name}: ${code(detail)}`),
    result.options.evalDataset ? failureLines(result.rows) : [],
    result.dropped.flatMap((one) =>
      one.isPrivate ? [] : `- Dropped ${code(one.task)}: ${code(describeDropped(one))}`,
    ),
    [`Cost: ${describeCost(result)}`],
  ];
  return `${sections
    .filter(({ length }) => length)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

/** A lesson's sentence can be close to the user's own words, so it goes too. */
function withoutLessons(result: Result): Result {
  const lessons = result.rules.filter(({ source }) => source === 'lesson').map(({ rule }) => rule);
  const hidden = (row: RuleRow) => ({ ...row, rule: 'A lesson from your chats', note: undefined, example: undefined });
  return {
    ...result,
    rules: result.rules.map((row) => (lessons.includes(row.rule) ? hidden(row) : row)),
    gates: result.gates.map((gate) =>
      lessons.length && gate.name === 'rules_hold' && !gate.passed ? { ...gate, detail: 'see the table' } : gate,
    ),
    dropped: result.dropped.filter(({ rules }) => !rules.some((rule) => lessons.includes(rule))),
  };
}

function exampleLines({ rule, example }: RuleRow): string[] {
  if (!example || example.isPrivate) return [];
  const { task, answer, reason } = example;
  return [`- ${code(rule)}`, `  - Task: ${code(task)}`, `  - Answer: ${code(answer)}`, `  - Why: ${code(reason)}`];
}

function failureLines(rows: TaskRow[]): string[] {
  const failed = rows.filter(({ after }) => after.some(({ passed }) => !passed));
  const lines = failed
    .filter(({ isPrivate }) => !isPrivate)
    .slice(0, MOST_FAILURES)
    .flatMap((row) => [
      `- ${code(row.task)}${isFlaky(row) ? ' (flaky)' : ''}`,
      ...failureFeedback(row)
        .slice(0, 4)
        .map((feedback) => `  - ${code(feedback)}`),
    ]);
  return failed.length ? [`${failed.length} of ${count(rows.length, 'task')} failed:`, '', ...lines] : [];
}

function table(head: string[], rows: string[][]): string[] {
  const titles = head.map((title) => (/^[A-Za-z]+(?: [a-z]+)?$/.test(title) ? title : cell(title)));
  return [titles, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

function cell(text: string): string {
  return text && code(text).replaceAll('|', '\\|');
}

/** In a code span, nothing is markup and nobody is mentioned. The joiner also hides a name from bots that read the source. */
function code(text: string): string {
  return `\`${oneLine(printable(text), 300).replaceAll('`', "'").replaceAll('@', '@\u2060')}\``;
}
