import { z } from 'zod';
import { groupBy, sum, uniqueBy } from '../core/lists.ts';
import { FORMAT } from '../core/stored.ts';
import type { Check, Task } from '../core/task.ts';
import { fingerprint, oneLine } from '../core/text.ts';
import { withNewlines } from '../core/text-file.ts';
import { shortCheck } from './short-check.ts';

/** What the target, the agent and the flags ask of a task. */
export interface TaskRequirements {
  /** Why the task cannot be run, if it cannot. */
  problem(task: Task): string | undefined;
  /** Whether a row may say `should_activate`. */
  seesActivation: boolean;
}

const MAX_INPUT = 200_000;

const text = z
  .union([z.string(), z.number(), z.boolean()], 'must be text')
  .transform((value) => withNewlines(String(value)));
const trimmed = text.transform((value) => value.trim());
const keyword = trimmed.transform((value) => value.toLowerCase());
const flag = keyword.pipe(
  z.stringbool({
    truthy: ['true', 'yes', 'y', '1', 'x'],
    falsy: ['false', 'no', 'n', '0'],
    error: 'must be true or false',
  }),
);
const textMap = z.record(z.string(), text, 'must map names to text');
const SPLITS = { train: 'train', val: 'val', validation: 'val', holdout: 'holdout', test: 'holdout' } as const;

const unsupported = z.undefined('is not supported, and would change the score; remove it').optional();

const check = z.preprocess(
  (value) => (typeof value === 'string' ? shortCheck(value) : tidyKeys(value)),
  z
    .object(
      {
        type: keyword.transform((type) => type.replaceAll('_', '-')),
        value: z.union([text, z.array(text)], 'must be text or a list; a schema is not supported').optional(),
        weight: z.coerce
          .number()
          .refine((weight) => weight === 1, 'is not supported: all checks count alike')
          .optional(),
        threshold: unsupported,
        transform: unsupported,
        config: unsupported,
        path: trimmed.optional(),
        args: text.optional(),
        timeout: z.coerce
          .number('must be seconds')
          .positive('must be seconds')
          .max(3600, 'must be at most 3600')
          .optional(),
      },
      'must be like {"type": "contains", "value": "…"}',
    )
    .transform(
      ({ value, weight, ...rest }): Check =>
        Array.isArray(value) ? { ...rest, value: JSON.stringify(value), isList: true } : { ...rest, value },
    ),
);

const ROLES = { user: 'user', assistant: 'assistant', model: 'assistant', gemini: 'assistant' } as const;
const turn = z.object({
  role: keyword
    .pipe(z.enum(Object.keys(ROLES) as (keyof typeof ROLES)[], 'must be user or assistant'))
    .transform((role) => ROLES[role]),
  content: trimmed.pipe(z.string().min(1, 'is empty')),
});
const history = z
  .array(turn, 'must be a list like [{"role": "user", "content": "…"}]')
  .refine(
    (turns) => turns.every(({ role }, at) => (role === 'user') === (at % 2 === 0)) && turns.length % 2 === 0,
    'must take turns, from the user to the assistant',
  )
  .refine((turns) => sum(turns.map(({ content }) => content.length)) <= MAX_INPUT, 'is over 200,000 characters')
  .transform((turns) => (turns.length ? turns : undefined));

const row = z.object(
  {
    task_input: z
      .unknown()
      .refine(
        (value) => value !== undefined,
        'is missing or empty; it holds the request, and may also be called input, prompt, question or query',
      )
      .pipe(trimmed.pipe(z.string().min(1, 'is empty').max(MAX_INPUT, 'is over 200,000 characters'))),
    expected_behavior: z
      .union([trimmed, z.array(trimmed).transform((lines) => lines.join('\n'))], 'must be text')
      .optional(),
    rule: z
      .preprocess((value) => [value].flat(), z.array(trimmed.pipe(z.string().max(1000, 'is over 1,000 characters'))))
      .optional(),
    checks: z.preprocess((value) => [value].flat(), z.array(check)).optional(),
    history: history.optional(),
    id: trimmed.optional(),
    source: keyword.optional(),
    split: keyword
      .pipe(z.enum(Object.keys(SPLITS) as (keyof typeof SPLITS)[], 'must be train, val or holdout'))
      .optional(),
    must_pass: flag.optional(),
    should_activate: flag.optional(),
    shell: textMap.optional(),
    files: textMap.optional(),
    format_version: z.coerce.number().max(FORMAT, 'is from a later release; upgrade gemini-evolve').optional(),
  },
  'must be an object with "task_input"',
);

export const ROW_FIELDS = Object.keys(row.shape);

/** `Task Input`, `taskInput` and `TASK-INPUT` all name `task_input`. */
export function fieldName(key: string): string {
  if (key === 'type' || key === 'value' || ROW_FIELDS.includes(key)) return key;
  const name = key
    .trim()
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
  return name
    .replace('behaviour', 'behavior')
    .replace(/^(?:assert|check)$/, 'checks')
    .replace(/^rules$/, 'rule');
}

/** A task, or why the row is none. */
export function readRow(raw: unknown, defaultSource: string): Task | string {
  const { data, error } = row.safeParse(tidyKeys(raw));
  if (!data) {
    const { path = [], message } = error.issues[0] ?? {};
    return `${path.length ? `"${path.join('.')}"` : 'the row'} ${message}`;
  }
  const {
    task_input: input,
    expected_behavior: expected,
    checks = [],
    rule: rules = [],
    should_activate: shouldActivate,
    shell,
    files,
  } = data;
  if (!expected && !checks.length && !rules.length && shouldActivate === undefined)
    return 'the row needs "expected_behavior", "checks" or "rule"';
  return {
    key: fingerprint([input, shell, files, ...(data.history ?? [])]),
    history: data.history,
    id: data.id,
    input,
    expected: expected || undefined,
    checks,
    rules: [...new Set(rules.filter(Boolean).map((rule) => oneLine(rule, 1000)))],
    source: data.source ?? defaultSource,
    split: data.split && SPLITS[data.split],
    mustPass: data.must_pass ?? false,
    shell,
    files,
    shouldActivate,
  };
}

/** A row that a model wrote, without the fields that only a user may set; undefined if it is of no use. */
export function readGeneratedRow(
  raw: unknown,
  source: 'synthetic' | 'session',
  requirements: TaskRequirements,
): Task | undefined {
  const { task_input, expected_behavior, rule, shell, files, should_activate } = tidyKeys(raw) as Record<
    string,
    unknown
  >;
  const activation = requirements.seesActivation ? should_activate : undefined;
  const task = readRow({ task_input, expected_behavior, rule, shell, files, should_activate: activation }, source);
  return typeof task === 'string' || requirements.problem(task) ? undefined : task;
}

/** JSON lines that read back as a golden set. */
export function writeRows(tasks: Task[]): string {
  return tasks.map((task) => `${JSON.stringify(rowOf(task))}\n`).join('');
}

export function rowOf(task: Task): object {
  return {
    id: task.id,
    history: task.history,
    task_input: task.input,
    expected_behavior: task.expected,
    rule: task.ruleOf || !task.rules.length ? undefined : task.rules,
    checks: task.checks.length ? task.checks : undefined,
    should_activate: task.shouldActivate,
    shell: task.shell,
    files: task.files,
    must_pass: task.mustPass || undefined,
    source: task.source,
    split: task.split,
    format_version: FORMAT,
  };
}

/** Rows that give the agent the same become one, with all that each of them demands. */
export function mergeDuplicates(tasks: Task[]): Task[] {
  return [...groupBy(tasks, ({ key }) => key).values()].map((same) => {
    const [first] = same as [Task];
    if (same.length === 1) return first;
    return {
      ...first,
      expected: [...new Set(same.flatMap(({ expected }) => expected ?? []))].join('\n') || undefined,
      checks: uniqueBy(
        same.flatMap(({ checks }) => checks),
        (check) => JSON.stringify(check),
      ),
      rules: [...new Set(same.flatMap(({ rules }) => rules))],
      mustPass: same.some(({ mustPass }) => mustPass),
      split: same.find(({ split }) => split)?.split,
      shouldActivate: same.find(({ shouldActivate }) => shouldActivate !== undefined)?.shouldActivate,
    };
  });
}

/** Field names in one spelling; a blank field counts as missing. */
export function tidyKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const fields = Object.entries(value);
  // Most rows are tidy already, and need no copy.
  if (fields.every(([key, field]) => isFilled(field) && fieldName(key) === key)) return value;
  return Object.fromEntries(fields.flatMap(([key, field]) => (isFilled(field) ? [[fieldName(key), field]] : [])));
}

function isFilled(field: unknown): boolean {
  return field !== null && field !== '';
}
