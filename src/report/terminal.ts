import { structuredPatch } from 'diff';
import { count, oneLine, signed } from '../core/text.ts';
import type { Gate } from '../gates/gate.ts';
import { improvementPercent } from '../jobs/metrics.ts';
import { failureFeedback, isFlaky, type Result } from '../jobs/result.ts';
import { printOut } from './console.ts';
import { describeCost, describeSavings, figuresOf } from './figures.ts';
import { describeSplit } from './progress.ts';
import { printTable } from './table.ts';

const MOST_FAILURES_LISTED = 50;

export function printGate({ name, passed, detail }: Gate): void {
  printOut(`${passed ? 'PASS' : 'FAIL'} ${name}: ${detail}`, passed ? 'green' : 'red');
}

export function printResult(result: Result): void {
  const { verdict, before, after, run, job } = result;
  const isDry = verdict.outcome === 'dry run';
  if (job === 'evolve' && before && before.text !== after.text) printDiff(before.text, after.text);
  if (result.added.length)
    printOut(`\nNew rules:\n${result.added.map((rule) => `  ${oneLine(rule, 300)}`).join('\n')}`);
  if (job === 'eval') printFailures(result);
  printOut();
  if (result.sizes) printOut(`Tasks: ${describeSplit(result.sizes)}`);
  for (const gate of result.gates) printGate(gate);

  if (!isDry) {
    const { head, rows } = figuresOf(result);
    printOut(job === 'evolve' ? '\nEvolution Results' : '\nEvaluation Results', 'bold');
    printTable(head, rows);
    printOut(`Cost: ${describeCost(result)}\n`);
  }
  printOut(isDry ? verdict.summary : `Verdict: ${verdict.outcome}. ${verdict.summary}`, [
    'bold',
    verdict.exitCode ? 'yellow' : 'green',
  ]);
  if (verdict.outcome === 'accepted')
    printOut(
      describeSavings(result) ?? `Evolution improved ${result.target.name} by ${signed(improvementPercent(result))}%`,
    );
  if (verdict.advice) printOut(verdict.advice);
  if (run) printOut(`Results saved to ${run.folder}`);
}

function printDiff(before: string, after: string): void {
  printOut('\n--- baseline\n+++ evolved', 'bold');
  for (const { oldStart, oldLines, newStart, newLines, lines } of structuredPatch('', '', before, after, '', '', {
    context: 2,
  }).hunks) {
    printOut(`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, 'cyan');
    for (const line of lines) printOut(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
  }
}

function printFailures({ rows }: Result): void {
  const failed = rows.filter(({ after }) => after.some(({ passed }) => !passed));
  if (failed.length) printOut(`\n${failed.length} of ${count(rows.length, 'task')} failed:`, 'bold');
  for (const row of failed.slice(0, MOST_FAILURES_LISTED)) {
    const passes = row.after.filter(({ passed }) => passed).length;
    printOut(
      `- ${row.id ? `${row.id}: ` : ''}${oneLine(row.task, 100)}${isFlaky(row) ? ` (flaky: passed ${passes} of ${row.after.length})` : ''}`,
    );
    for (const line of failureFeedback(row)) printOut(`    ${oneLine(line, 300)}`, 'red');
  }
  if (failed.length > MOST_FAILURES_LISTED)
    printOut(`… and ${failed.length - MOST_FAILURES_LISTED} more, which metrics.json lists.`);
}
