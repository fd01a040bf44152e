import { type ProcessResult, succeeded } from '../core/process.ts';
import type { CallResult } from '../core/transcript.ts';
import { emptyTranscript } from '../core/transcript.ts';
import { classify, RATE_LIMITED } from './errors.ts';
import { parseJsonOutput } from './json-output.ts';
import { parseStreamOutput } from './stream-output.ts';

const TURN_LIMIT_EXIT = 53;

/** Tells an answer, the task's own failure and a fault of the service apart. */
export function readCallResult(
  result: ProcessResult,
  { trace, maxTurns }: { trace: boolean; maxTurns: number },
): CallResult {
  if (result.printedTooMuch) return { transcript: emptyTranscript('endless') };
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
