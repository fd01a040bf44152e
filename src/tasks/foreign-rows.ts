import { basename, dirname, resolve } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { isFile, isWithin, realPath } from '../core/paths.ts';
import { findSecrets } from '../core/secrets.ts';
import { KB, oneLine } from '../core/text.ts';
import { readTextFile } from '../core/text-file.ts';
import { ROW_FIELDS, tidyKeys } from './rows.ts';
import { typedCheck } from './short-check.ts';

// Rows as skill-creator, promptfoo and spreadsheets have them. What would change a score and has no match here is refused.

export const INPUT_NAMES = ['input', 'prompt', 'question', 'query'];
const ALIASES = {
  task_input: INPUT_NAMES,
  expected_behavior: ['expected', 'expected_output'],
  should_activate: ['should_trigger'],
  id: ['description', '__description'],
};
const CHANGES_SCORE =
  /^(?:_*threshold|__prefix|__suffix|__config.*|options|providers?|transform|assert_scoring_function|default_test|scenarios|prompts)$/;
const LABELS = /^(?:_*metadata.*|__metric)$/;
const MAX_FILE_BYTES_OF_A_ROW = 200 * KB;

export class RowError extends Error {}

/** The rows of a document that wraps them: skill-creator's `evals`, or promptfoo's `tests`. */
export function unwrapped(rows: unknown[]): unknown[] | undefined {
  const wrapper = (rows.length === 1 && tidyKeys(rows[0])) as Record<string, unknown> | false;
  const list = wrapper && (wrapper.evals ?? wrapper.tests);
  if (!wrapper || !Array.isArray(list)) return undefined;
  // The agent answers whatever the providers are, and a prompt that is only its variable adds nothing.
  const { providers, prompts = [], ...rest } = wrapper;
  const isBare = [prompts].flat().every((prompt) => /^\s*\{\{\s*\w+\s*\}\}\s*$/.test(String(prompt)));
  refuseUnsupported(isBare ? rest : { ...rest, prompts });
  return list;
}

/** The row under our names. `readFile` gives a file that it lists. */
export function inOwnTerms(raw: unknown, readFile: (name: string) => string): unknown {
  const tidy = tidyKeys(raw);
  if (typeof tidy !== 'object' || tidy === null || Array.isArray(tidy)) return raw;
  if (Object.keys(tidy).every((name) => ROW_FIELDS.includes(name)) && !('files' in tidy)) return tidy;
  const { vars, expectations, assertions, ...rest } = tidy as Record<string, unknown>;
  const row = Object.fromEntries(Object.entries(rest).filter(([name]) => !LABELS.test(name)));
  refuseUnsupported(row);
  if (typeof row.expected === 'string' && typedCheck(row.expected))
    throw new RowError(
      `"expected" is for the judge, but holds the check "${oneLine(row.expected, 40)}"; call that field "__expected", or "checks" outside a table`,
    );
  for (const [field, aliases] of Object.entries(ALIASES)) {
    const [name, other] = field in row ? [] : aliases.filter((alias) => alias in row);
    if (other) throw new RowError(`both "${name}" and "${other}" could be "${field}"; give one of them that name`);
    if (!name) continue;
    row[field] = row[name];
    delete row[name];
  }
  if (vars !== undefined) row.task_input ??= inputIn(vars, row.checks);
  const rubrics = [expectations ?? assertions ?? []]
    .flat()
    .map((one) => ({ type: 'llm-rubric', value: (one as { text?: unknown })?.text ?? one }));
  if (rubrics.length) row.checks = [row.checks ?? [], rubrics].flat();
  if (Array.isArray(row.files))
    row.files = row.files.length
      ? Object.fromEntries(row.files.map((name) => [name, readFile(String(name))]))
      : undefined;
  return row;
}

/** skill-creator lists a row's files by their paths from the skill's folder, which holds `evals/`. */
export function fileBeside(taskFile: string): (name: string) => string {
  const folder = dirname(taskFile);
  const top = basename(folder) === 'evals' ? dirname(folder) : folder;
  return (name) => {
    const path = [resolve(top, name), resolve(folder, name)].find(isFile);
    if (!path || !isWithin(realPath(top), realPath(path)))
      throw new RowError(`the file "${name}" is not in ${top}; check its path`);
    try {
      const { text } = readTextFile(path, MAX_FILE_BYTES_OF_A_ROW);
      if (findSecrets(text).length) throw new Error('it seems to hold a key');
      return text;
    } catch (error) {
      throw new RowError(
        `the file "${name}" cannot be given to a task, which takes only short text files (${messageOf(error)})`,
      );
    }
  };
}

function refuseUnsupported(fields: object): void {
  const name = Object.keys(fields).find((one) => CHANGES_SCORE.test(one));
  if (name) throw new RowError(`"${name}" is not supported, and would change the score; remove it`);
}

function inputIn(vars: unknown, checks: unknown): unknown {
  const values = typeof vars === 'object' && vars ? Object.values(vars) : [];
  if (values.length !== 1)
    throw new RowError(
      '"vars" must hold one variable, the request, since there is no prompt to fill in; join them into one',
    );
  if (/\{\{\s*\w+\s*\}\}/.test(JSON.stringify(checks ?? '')))
    throw new RowError('a {{variable}} in a check is not supported; write its value out');
  if (String(values[0]).startsWith('file://'))
    throw new RowError('a file:// variable is not supported; write the text out');
  return values[0];
}
