import Table from 'cli-table3';
import { chunks } from '../core/lists.ts';
import { printable } from '../core/text.ts';
import { printOut } from './console.ts';

/** cli-table3 takes time that grows with the square of the rows, so a long table is drawn in pieces. */
const ROWS_PER_PIECE = 20;

/** A framed table, for a few rows. */
export function printTable(head: string[], rows: string[][]): void {
  for (const piece of chunks(rows, ROWS_PER_PIECE)) {
    const table = new Table({ head, style: { head: [], border: [], compact: true } });
    table.push(...piece.map((row) => row.map(printable)));
    printOut(table.toString());
  }
}

/** Aligned columns with no frame, for a list of any length. */
export function printColumns(head: string[], rows: string[][]): void {
  const aligned = aligner(head, rows);
  printOut(aligned(head), 'bold');
  printOut(rows.map(aligned).join('\n'));
}

/** Pads a row's cells to their columns. Only the last column may be wide. */
export function aligner(head: string[], rows: string[][]): (cells: string[]) => string {
  const widths = head.map((title, at) =>
    rows.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), title.length),
  );
  return (cells) => cells.map((cell, at) => (at < head.length - 1 ? cell.padEnd(widths[at] ?? 0) : cell)).join('  ');
}
