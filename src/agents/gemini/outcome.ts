import { type ProcessResult, succeeded } from '../../core/process.ts';
import type { Outcome } from '../agent.ts';
import { classify, RATE_LIMITED } from '../faults.ts';
import { parseJsonOutput } from './json-output.ts';
import { parseStreamOutput } from './stream-output.ts';

const TURN_LIMIT_EXIT = 53;

/** Tells an answer, the task's own failure and a fault of the service apart. */
export function readOutcome(result: ProcessResult, { trace, maxTurns }: { trace: boolean; maxTurns: number }): Outcome {
  if (result.printedTooMuch) return { transcript: { answer: '', stop: 'endless', models: [], requests: 1, tokens: 0 } };
  const json = parseJsonOutput(trace ? '' : result.stdout, result.stderr);
  const { complete, error = json.error, warnings, ...output } = trace ? parseStreamOutput(result.stdout) : json;
  const retries = result.stderr.match(/^Attempt \d+ failed.*(?:\n.*)??Retrying/gm) ?? [];
  const counted = complete && !trace;
  const requests = Math.max(1, output.requests) + (counted ? 0 : retries.length);

  if (result.exitCode === TURN_LIMIT_EXIT) return { transcript: { ...output, requests: maxTurns, stop: 'turn-limit' } };
  if (warnings.some((warning) => warning.startsWith('Loop detected')))
    return { transcript: { ...output, requests, stop: 'loop' } };
  if (/\bwas blocked due to\b/.test(error ?? '')) return { transcript: { ...output, requests, stop: 'blocked' } };
  if (succeeded(result) && complete && !error && output.answer.trim()) {
    const throttled = retries.some((line) => RATE_LIMITED.test(line));
    return { transcript: { ...output, requests, stop: 'done', ...(throttled && { throttled }) } };
  }
  return { fault: classify(result, error, requests) };
}
