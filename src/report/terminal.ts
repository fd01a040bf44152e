import { structuredPatch } from 'diff';
import { count, oneLine, points, shorten } from '../core/text.ts';
import type { Change } from '../engines/engine.ts';
import type { Gate } from '../gates/gate.ts';
import { failureFeedback, isFlaky, type Result } from '../jobs/result/result.ts';
import { printOut } from './console.ts';
import { describeCost, describeImprovement, describeSavings, describeWithoutFile, figuresOf } from './figures.ts';
import { describeSplit } from './progress.ts';
import { describeDropped, describeLesson, ruleTableOf } from './rule-table.ts';
import { aligner, printTable } from './table.ts';

const MOST_FAILURES_LISTED = 50;
const STATUS_COLOURS = {
  'newly broken': 'red',
  broken: 'red',
  mended: 'green',
  kept: undefined,
  replaced: 'dim',
  'not tested': 'dim',
} as const;

export function printGate({ name, passed, detail }: Gate): void {
  printOut(`${passed ? 'PASS' : 'FAIL'} ${name}: ${detail}`, passed ? 'green' : 'red');
}

export function printResult(result: Result): void {
  const { verdict, before, after, run, job } = result;
  const isDry = verdict.outcome === 'dry run';
  const hasRewrite = job === 'evolve' && before !== undefined && before.text !== after.text;
  if (hasRewrite) printDiff(before.text, after.text);
  printList('New rules:', result.added);
  printList('Tried and left out:', result.changes.flatMap(describeTried));
  printList(
    'Tasks that were dropped:',
    result.dropped.map((one) => `"${oneLine(one.task, 80)}" ${describeDropped(one)}`),
  );
  if (job === 'eval' && result.options.evalDataset) printFailures(result);
  printOut();
  if (result.sizes) printOut(`Tasks: ${describeSplit(result.sizes)}`);
  for (const gate of result.gates) printGate(gate);

  if (!isDry) {
    printOut(job === 'evolve' ? '\nEvolution Results' : '\nEvaluation Results', 'bold');
    const { head, rows } = figuresOf(result);
    if (hasRewrite || job === 'eval') printTable(head, rows);
    else if (after.score !== undefined) printOut(`Score: ${points(after.score)}`);
    printOut(`Cost: ${describeCost(result)}\n`);
  }
  printRules(result);
  printOut(isDry ? verdict.summary : `Verdict: ${verdict.outcome}. ${verdict.summary}`, [
    'bold',
    verdict.exitCode ? 'yellow' : 'green',
  ]);
  const closing = [
    verdict.outcome === 'accepted' && (describeSavings(result) ?? describeImprovement(result)),
    describeWithoutFile(result),
    verdict.advice,
    run && `Results saved to ${run.folder}`,
  ];
  for (const line of closing) if (line) printOut(line);
}

function printRules(result: Result): void {
  const { head, rows } = ruleTableOf(result);
  if (!rows.length) return;
  const aligned = aligner(
    head,
    rows.map(({ cells }) => cells),
  );
  printOut(aligned(head), 'bold');
  for (const { cells, row } of rows) {
    printOut(aligned(cells), STATUS_COLOURS[row.status]);
    if (row.lesson) printOut(`    You:    ${describeLesson(row.lesson)}`, 'dim');
    if (!row.example) continue;
    const { task, answer, reason } = row.example;
    const lines = {
      Task: oneLine(task, 200),
      Answer: shorten(oneLine(answer, 100_000), 300),
      Why: oneLine(reason, 400),
    };
    for (const [label, text] of Object.entries(lines)) printOut(`    ${`${label}:`.padEnd(8)}${text}`, 'dim');
  }
  printOut();
}

function describeTried({ added, why, leftOut }: Change): string[] {
  return leftOut ? [`"${oneLine(added.join(' ') || why, 160)}": ${leftOut}`] : [];
}

function printList(title: string, lines: string[]): void {
  if (lines.length) printOut(`\n${title}\n${[...new Set(lines)].map((line) => `  ${oneLine(line, 500)}`).join('\n')}`);
}

export function printDiff(before: string, after: string): void {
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
