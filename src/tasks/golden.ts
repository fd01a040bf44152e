import { extname } from 'node:path';
import { InputError } from '../core/errors.ts';
import type { Task } from '../core/task.ts';
import { grouped, KB, lineAt, oneLine } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';
import { fileBeside, inOwnTerms, RowError, unwrapped } from './foreign-rows.ts';
import { LineError, type RawRows } from './formats/format.ts';
import { readJsonRows } from './formats/json.ts';
import { readTableRows } from './formats/table.ts';
import { readYamlRows } from './formats/yaml.ts';
import { fieldName, mergeDuplicates, ROW_FIELDS, readRow, type TaskRequirements } from './rows.ts';

export const MAX_TASK_FILE_BYTES = 50 * KB * KB;
const MAX_ROWS = 100_000;
const MAX_CHECKS = 200;
const MAX_EXPECTED = 50_000;

const READERS: Record<string, (text: string) => RawRows> = {
  '.csv': readTableRows,
  '.tsv': readTableRows,
  '.yaml': readYamlRows,
  '.yml': readYamlRows,
};

/** The user's own tasks. Any bad row is an error that names its line. */
export function readGolden(
  path: string,
  requirements: Pick<TaskRequirements, 'problem'>,
  /** The file's text, if it is not the one on disk. */
  given?: string,
): { tasks: Task[]; notices: string[] } {
  const extension = extname(path).toLowerCase();
  if (['.xlsx', '.xls', '.ods', '.numbers'].includes(extension))
    throw new InputError(`${path} is a workbook. Export the sheet as CSV (UTF-8).`);
  const text = given ?? readTextFile(path, MAX_TASK_FILE_BYTES).text;
  try {
    const fence = /^\s*```/.exec(text);
    if (fence)
      throw new LineError(
        lineAt(text, fence[0].length),
        'the rows stand in a Markdown code fence; remove both ``` lines',
      );
    const read = READERS[extension] ?? (extension === '.txt' && !/^\s*[[{]/.test(text) ? readTableRows : readJsonRows);
    const { rows, lineOf } = inOwnRows(read(text), text, fileBeside(path));
    if (!rows.length)
      throw new InputError(`${path} holds no tasks. Add rows with "task_input", and "expected_behavior" or "checks".`);
    if (rows.length > MAX_ROWS)
      throw new InputError(
        `${path} has ${grouped(rows.length)} rows; the limit is ${grouped(MAX_ROWS)}. Use a sample.`,
      );
    const all = rows.map((raw, at) => {
      const task = readRow(raw, 'golden');
      const problem = typeof task === 'string' ? task : requirements.problem(task);
      if (problem) throw new LineError(lineOf(at), problem);
      return task as Task;
    });
    const tasks = mergeDuplicates(all);
    const crowded = tasks.find(
      ({ checks, expected = '' }) => checks.length > MAX_CHECKS || expected.length > MAX_EXPECTED,
    );
    if (crowded) {
      throw new LineError(
        lineOf(all.findIndex(({ key }) => key === crowded.key)),
        `this task, with the rows that repeat its "task_input", has over ${MAX_CHECKS} checks or ${grouped(MAX_EXPECTED)} characters of "expected_behavior"; give each row its own task`,
      );
    }
    const fields = new Set(rows.flatMap((raw) => Object.keys(raw as object)));
    const unknown = [...fields].filter((name) => !ROW_FIELDS.includes(fieldName(name)));
    const notices = [
      ...(unknown.length ? [`These fields of ${path} are not used: ${oneLine(unknown.join(', '))}.`] : []),
      ...(tasks.length < all.length
        ? [`Rows that repeat a task were merged: ${grouped(all.length - tasks.length)}.`]
        : []),
    ];
    return { tasks, notices };
  } catch (error) {
    // A parser that recurses overflows its stack.
    if (error instanceof RangeError)
      throw new InputError(`${path} is nested too deeply. Write it as a flat list of rows.`);
    throw error instanceof LineError ? new InputError(`${path}, line ${error.line}: ${error.message}.`) : error;
  }
}

function inOwnRows(raw: RawRows, text: string, readFile: (name: string) => string): RawRows {
  const atLine = <T>(line: () => number, convert: () => T): T => {
    try {
      return convert();
    } catch (error) {
      throw error instanceof RowError ? new LineError(line(), error.message) : error;
    }
  };
  const wrapped = atLine(
    () => 1,
    () => unwrapped(raw.rows),
  );
  // The parsers place only the outer rows. An inner one is found by the line that opens its request.
  const innerLine = (at: number) =>
    lineAt(text, [...text.matchAll(/\b(?:prompt|vars|task_input)"? ?:/g)][at]?.index ?? 0);
  const lineOf = wrapped ? innerLine : raw.lineOf;
  return {
    lineOf,
    rows: (wrapped ?? raw.rows).map((row, at) =>
      atLine(
        () => lineOf(at),
        () => inOwnTerms(row, readFile),
      ),
    ),
  };
}
