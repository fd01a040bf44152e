import { structuredPatch } from 'diff';
import { count, oneLine, signed } from '../core/text.ts';
import { improvementPercent } from '../evolve/metrics.ts';
import { failureFeedback, isFlaky, type Result } from '../evolve/result.ts';
import type { Gate } from '../gates/gate.ts';
import { say } from './console.ts';
import { describeCost, describeSavings, figuresOf } from './figures.ts';
import { describeSplit } from './progress.ts';
import { sayTable } from './table.ts';

const MOST_FAILURES_LISTED = 50;

export function sayGate({ name, passed, detail }: Gate): void {
  say(`${passed ? 'PASS' : 'FAIL'} ${name}: ${detail}`, passed ? 'green' : 'red');
}

export function sayResult(result: Result): void {
  const { verdict, before, after, run, job } = result;
  const isDry = verdict.outcome === 'dry run';
  if (job === 'evolve' && before && before.text !== after.text) sayDiff(before.text, after.text);
  if (result.added.length) say(`\nNew rules:\n${result.added.map((rule) => `  ${oneLine(rule, 300)}`).join('\n')}`);
  if (job === 'eval') sayFailures(result);
  say();
  if (result.sizes) say(`Tasks: ${describeSplit(result.sizes)}`);
  for (const gate of result.gates) sayGate(gate);

  if (!isDry) {
    const { head, rows } = figuresOf(result);
    say(job === 'evolve' ? '\nEvolution Results' : '\nEvaluation Results', 'bold');
    sayTable(head, rows);
    say(`Cost: ${describeCost(result)}\n`);
  }
  say(isDry ? verdict.summary : `Verdict: ${verdict.outcome}. ${verdict.summary}`, [
    'bold',
    verdict.exitCode ? 'yellow' : 'green',
  ]);
  if (verdict.outcome === 'accepted')
    say(
      describeSavings(result) ?? `Evolution improved ${result.target.name} by ${signed(improvementPercent(result))}%`,
    );
  if (verdict.advice) say(verdict.advice);
  if (run) say(`Results saved to ${run.folder}`);
}

function sayDiff(before: string, after: string): void {
  say('\n--- baseline\n+++ evolved', 'bold');
  for (const { oldStart, oldLines, newStart, newLines, lines } of structuredPatch('', '', before, after, '', '', {
    context: 2,
  }).hunks) {
    say(`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, 'cyan');
    for (const line of lines) say(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
  }
}

function sayFailures({ rows }: Result): void {
  const failed = rows.filter(({ after }) => after.some(({ passed }) => !passed));
  if (failed.length) say(`\n${failed.length} of ${count(rows.length, 'task')} failed:`, 'bold');
  for (const row of failed.slice(0, MOST_FAILURES_LISTED)) {
    const passes = row.after.filter(({ passed }) => passed).length;
    say(
      `- ${row.id ? `${row.id}: ` : ''}${oneLine(row.task, 100)}${isFlaky(row) ? ` (flaky: passed ${passes} of ${row.after.length})` : ''}`,
    );
    for (const line of failureFeedback(row)) say(`    ${oneLine(line, 300)}`, 'red');
  }
  if (failed.length > MOST_FAILURES_LISTED)
    say(`… and ${failed.length - MOST_FAILURES_LISTED} more, which metrics.json lists.`);
}
