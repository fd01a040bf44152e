import { dirname, relative } from 'node:path';
import type { Lesson } from '../core/rule.ts';
import { count } from '../core/text.ts';
import type { Change } from '../engines/engine.ts';
import type { DroppedTask, Result, RuleRow } from '../jobs/result/result.ts';

export interface RuleTable {
  head: string[];
  /** The last cell is the rule. */
  rows: { cells: string[]; row: RuleRow }[];
}

const EDITS = { added: 'new or reworded', removed: 'removed by the edit', replaced: undefined };
const SOURCES = { file: '', rows: 'rows', wish: 'wish', lesson: 'chats' };

/** The rule table, for the terminal, the page and Markdown alike. */
export function ruleTableOf({ rules, target, job, before }: Result): RuleTable {
  const sides = (['before', 'after'] as const).filter((side) => rules.some((row) => row[side]));
  const names =
    job === 'eval' ? { before: before?.name ?? '', after: 'This file' } : { before: 'Before', after: 'After' };
  const placeOf = ({ file, line, source }: RuleRow) =>
    file ? `${file === target.path ? '' : `${relative(dirname(target.path), file)}:`}${line}` : SOURCES[source];
  return {
    head: [
      'Status',
      'Line',
      ...(sides.length > 1 ? sides.map((side) => names[side]) : sides.map(() => 'Kept')),
      'Rule',
    ],
    rows: rules.map((row) => {
      const remarks = [row.edit && EDITS[row.edit], row.note].filter(Boolean).join('; ');
      const counts = sides.map((side) => describeCount(row[side]));
      return { row, cells: [row.status, placeOf(row), ...counts, `${row.rule}${remarks && ` (${remarks})`}`] };
    }),
  };
}

export function describeCount(counts: RuleRow['before']): string {
  return counts ? `${counts.kept} of ${counts.total}` : '-';
}

export function describeLesson({ count: times, chats, quote }: Lesson): string {
  return `"${quote}" (${count(times, 'time')}, in ${count(chats, 'chat')})`;
}

export function describeDropped({ kind, reason }: DroppedTask): string {
  return `${kind === 'unfair' ? 'The task was unfair' : 'The file may be wrong about the project'}: ${reason}`;
}

export function describeChange({ why, rules }: Change): string {
  return why || `A change for: ${rules.join(' ') || 'the whole text'}`;
}
