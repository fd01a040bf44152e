import type { Finding, Transcript } from '../../agents/agent.ts';
import { InputError } from '../../core/errors.ts';
import type { Check } from '../../core/task.ts';
import { answerChecks } from './answer.ts';
import type { CheckType } from './check-type.ts';
import { traceChecks } from './trace.ts';
import { workspaceChecks } from './workspace.ts';

export const CHECK_TYPES: CheckType[] = [...answerChecks, ...traceChecks, ...workspaceChecks];

export function isNegated({ type }: Check): boolean {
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
    return `unknown check type "${check.type}"; use ${CHECK_TYPES.map(({ name }) => name).join(', ')}, or one of them with "not-" in front`;
  }
  if (type.value !== 'none' && !check.value) return `the ${check.type} check needs a value`;
  if (type.value === 'none' && check.value) return `the ${check.type} check takes no value`;
  if (type.value === 'limit' && !/^\d+$/.test(check.value ?? ''))
    return `the ${check.type} check needs a whole number, not "${check.value}"`;
  const problem = type.problem?.(check);
  return problem && `in the ${check.type} check: ${problem}`;
}

/** Whether an answer that refuses the task would pass. */
export function passesOnRefusal(check: Check): boolean {
  return isNegated(check) !== (typeOf(check).value === 'limit');
}

export function runCheck(check: Check, at: number, transcript: Transcript): { passed: boolean; feedback: string } {
  const type = typeOf(check);
  const found: Finding =
    'test' in type ? type.test(check, transcript) : (transcript.findings?.[at] ?? { passed: false });
  const passed = !found.foundNothing && found.passed !== isNegated(check);
  const demand = `${type.looksAt === 'answer' ? 'answer' : 'agent'} should ${isNegated(check) ? 'not ' : ''}${type.claim(check)}`;
  return {
    passed,
    feedback: passed ? `Passed: the ${demand}.` : `Failed: the ${demand}. ${found.detail ?? ''}`.trim(),
  };
}

/** Runs the checks that need the workspace, in order, while it still exists. */
export async function inspectWorkspace(checks: Check[], workspace: string): Promise<Record<number, Finding>> {
  const findings: Record<number, Finding> = {};
  for (const [at, check] of checks.entries()) {
    const type = typeOf(check);
    if ('inspect' in type) findings[at] = await type.inspect(check, workspace);
  }
  return findings;
}

function findType({ type }: Check): CheckType | undefined {
  return CHECK_TYPES.find(({ name }) => type === name || type === `not-${name}`);
}
