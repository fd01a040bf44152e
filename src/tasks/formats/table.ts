import Papa from 'papaparse';
import { orUndefined } from '../../core/errors.ts';
import { lineAt } from '../../core/text.ts';
import { INPUT_NAMES } from '../foreign-rows.ts';
import { fieldName, ROW_FIELDS } from '../rows.ts';
import { LineError, type RawRows } from './format.ts';

const DELIMITERS = [',', '\t', ';', '|'];
const MOST_TITLE_LINES = 30;
const CHECK_COLUMN = /^(?:_+expected_?\d*|expected_?\d+)$/;
const JSON_COLUMNS = ['checks', 'rule', 'history', 'expectations', 'shell', 'files'];

/** CSV or TSV. The header is the first line that names a column for the request, and shows the separator. */
export function readTableRows(text: string): RawRows {
  const { header, delimiter, start } = findHeader(text);
  const columns = columnsOf(header);
  const found: { row: unknown; offset: number }[] = [];
  let offset = start;
  Papa.parse<string[]>(text.slice(start), {
    delimiter,
    newline: '\n',
    step({ data: cells, errors, meta }) {
      const fail = (cause: string): never => {
        throw new LineError(lineAt(text, offset), cause);
      };
      if (errors.length) fail('a quoted cell is not closed properly; write a quote inside one as ""');
      const isHeader = header.every((name, at) => (cells[at] ?? '').trim().toLowerCase() === name.trim().toLowerCase());
      if (!isHeader && cells.some((cell) => cell.trim())) found.push({ row: rowOf(columns, cells, fail), offset });
      offset = start + meta.cursor;
    },
  });
  return { rows: found.map(({ row }) => row), lineOf: (row) => lineAt(text, found[row]?.offset ?? 0) };
}

function findHeader(text: string): { header: string[]; delimiter: string; start: number } {
  let start = 0;
  for (const line of text.split('\n', MOST_TITLE_LINES)) {
    for (const delimiter of DELIMITERS) {
      const header = Papa.parse<string[]>(line, { delimiter }).data[0] ?? [];
      const columns = columnsOf(header);
      // A title may well be the one word "Questions" or "Prompt".
      const hasAlias = columns.filter(Boolean).length > 1 && columns.some((name) => INPUT_NAMES.includes(name));
      if (!columns.includes('task_input') && !hasAlias) continue;
      const twice = columns.find(
        (name, at) => [...ROW_FIELDS, ...INPUT_NAMES].includes(name) && columns.indexOf(name) !== at,
      );
      if (twice) throw new LineError(lineAt(text, start), `two columns are called "${twice}"; remove one`);
      return { header, delimiter, start };
    }
    start += line.length + 1;
  }
  throw new LineError(
    1,
    'no header has a "task_input" column; add one, with "expected_behavior" or "__expected" beside it',
  );
}

/** In promptfoo's tables the one column that is not its own is the request, whatever its name. */
function columnsOf(header: string[]): string[] {
  const columns = header.map(fieldName);
  const [variable, other] = columns.filter((name) => name && !name.startsWith('__'));
  const isRequest = (name: string) =>
    name === variable && !other && columns.some((one) => one.startsWith('__expected'));
  return columns.map((name) => (isRequest(name) ? 'task_input' : name));
}

function rowOf(columns: string[], cells: string[], fail: (cause: string) => never): object {
  const row: Record<string, unknown> = {};
  const checks: unknown[] = [];
  for (const [at, raw] of cells.entries()) {
    const cell = raw.trim();
    const column = columns[at];
    if (!cell) continue;
    if (column === undefined)
      fail('the row has more cells than the header; put quotes round a cell that holds the separator');
    const isJson = JSON_COLUMNS.includes(column) && /^[[{]/.test(cell);
    const value = isJson
      ? (orUndefined(() => JSON.parse(cell)) ?? fail(`the "${column}" cell is not valid JSON`))
      : cell;
    if (column === 'checks' || CHECK_COLUMN.test(column)) checks.push(value);
    else if (column) row[column] = value;
  }
  return { ...row, checks: checks.flat() };
}
