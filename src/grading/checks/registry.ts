import { InputError } from '../../core/errors.ts';
import type { Check, Task } from '../../core/task.ts';
import type { Transcript } from '../../core/transcript.ts';
import { EDIT_TOOLS, SHELL_TOOL } from '../../gemini/policy.ts';
import { answerChecks } from './answer.ts';
import type { CheckType, Observation } from './check-type.ts';
import { traceChecks } from './trace.ts';
import { workspaceChecks } from './workspace.ts';

export const CHECK_TYPES: CheckType[] = [...answerChecks, ...traceChecks, ...workspaceChecks];

function isNegated({ type }: Check): boolean {
  return type.startsWith('not-');
}

export function typeOf(check: Check): CheckType {
  const type = findType(check);
  if (!type) throw new InputError(`Unknown check type "${check.type}".`);
  return type;
}

export function checkProblem(check: Check): string | undefined {
  const type = findType(check);
  if (!type) {
    return `the check type "${check.type}" is not supported; use ${CHECK_TYPES.map(({ name }) => name).join(', ')}, or one of them with "not-" in front`;
  }
  if (type.value !== 'none' && !check.value) return `the ${check.type} check needs a value`;
  if (check.value?.startsWith('file://'))
    return `a file:// value is not supported in the ${check.type} check; write it out`;
  if (!/-(?:any|all)$/.test(type.name) && check.isList)
    return `the ${check.type} check takes one value, not a list; use contains-any or contains-all`;
  if (type.value === 'none' && check.value) return `the ${check.type} check takes no value`;
  if (type.value === 'limit' && !/^\d+$/.test(check.value ?? ''))
    return `the ${check.type} check needs a whole number, not "${check.value}"`;
  const problem = type.problem?.(check);
  return problem && `in the ${check.type} check: ${problem}`;
}

export function describeCheck(check: Check): string {
  const type = typeOf(check);
  return `${['answer', 'judge'].includes(type.looksAt) ? 'answer' : 'agent'} should ${isNegated(check) ? 'not ' : ''}${type.claim(check)}`;
}

/** Lets a check look at the project as the trial left it. */
export type Inspect = (check: Check, look: (folder: string) => Promise<Observation>) => Promise<Observation>;

export async function runCheck(
  check: Check,
  transcript: Transcript,
  inspect: Inspect,
  /** The judge's verdicts on the row's rubrics. One that did not apply is not met. */
  verdicts?: Map<string, { passed: boolean; feedback: string }>,
): Promise<{ passed: boolean; feedback: string }> {
  const type = typeOf(check);
  const verdict = verdicts?.get(check.value ?? '');
  let found: Observation = { passed: verdict?.passed ?? false, detail: verdict?.feedback };
  if ('test' in type) found = type.test(check, transcript);
  if ('inspect' in type) found = await inspect(check, (folder) => type.inspect(check, folder));
  const passed = !found.foundNothing && found.passed !== isNegated(check);
  return { passed, feedback: passed ? '' : `Failed: the ${describeCheck(check)}. ${found.detail ?? ''}`.trim() };
}

function findType({ type }: Check): CheckType | undefined {
  return CHECK_TYPES.find(({ name }) => type === name || type === `not-${name}`);
}

/** Whether a row's checks look at commands or edits. */
export function checksActions(task: Task): boolean {
  const isActingTool = (check: Check) =>
    typeOf(check).name === 'tool-used' && [SHELL_TOOL, ...EDIT_TOOLS].includes(check.value ?? '');
  return checksFiles(task) || task.checks.some(isActingTool);
}

/** Whether a row's checks look at the project as the agent left it. */
export function checksFiles({ checks }: Task): boolean {
  return checks.some((check) => typeOf(check).looksAt === 'workspace');
}

/** What a row's `llm-rubric` checks ask the judge, each by itself. */
export function rubricsOf({ checks }: Task): string[] {
  return [...new Set(checks.flatMap((check) => (typeOf(check).looksAt === 'judge' ? (check.value ?? []) : [])))];
}
