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

/** Aligned columns with no frame, for a list of any length. Only the last column may be wide. */
export function printColumns(head: string[], rows: string[][]): void {
  const widths = head.map((title, at) =>
    rows.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), title.length),
  );
  const line = (cells: string[]) =>
    cells.map((cell, at) => (at < head.length - 1 ? cell.padEnd(widths[at] ?? 0) : cell)).join('  ');
  printOut(line(head), 'bold');
  printOut(rows.map(line).join('\n'));
}
