import { basename } from 'node:path';
import { z } from 'zod';
import { orUndefined } from '../core/errors.ts';
import { shorten } from '../core/text.ts';
import type { ToolCall } from '../core/transcript.ts';
import type { CliOutput } from './json-output.ts';

const MAX_TOOL_OUTPUT = 600;
/** Said of package.json, a Makefile and the like. No policy outranks it. */
const BUILD_FILE_REFUSAL = 'Modifying build configuration files requires explicit user confirmation';

const problem = z.object({ message: z.string() }).optional().catch(undefined);
const tokens = { total_tokens: z.number().catch(0) };
const streamEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), role: z.string(), content: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    tool_name: z.string(),
    tool_id: z.string(),
    parameters: z.record(z.string(), z.unknown()).catch({}),
  }),
  z.object({
    type: z.literal('tool_result'),
    tool_id: z.string(),
    status: z.string(),
    output: z.string().catch(''),
    error: problem,
  }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: problem,
    stats: z
      .object({ ...tokens, models: z.record(z.string(), z.object(tokens)).catch({}) })
      .catch({ total_tokens: 0, models: {} }),
  }),
]);

/** Reads `-o stream-json`. Warnings, unknown events and a torn line are passed over. */
export function parseStreamOutput(stdout: string): CliOutput {
  const result: CliOutput = { answer: '', models: [], requests: 1, tokens: 0, complete: false, warnings: [] };
  const tools: ToolCall[] = [];
  const pending = new Map<string, ToolCall>();
  for (const line of stdout.split('\n')) {
    if (!line.startsWith('{"')) continue;
    const { data: event } = streamEvent.safeParse(orUndefined(() => JSON.parse(line)));
    if (event?.type === 'message' && event.role === 'assistant') {
      result.answer += event.content;
    } else if (event?.type === 'tool_use') {
      // The stream reports no requests, but each round of tool calls leads to one more.
      if (!pending.size) result.requests++;
      const call: ToolCall = { name: event.tool_name, args: event.parameters, status: 'unfinished', output: '' };
      tools.push(call);
      pending.set(event.tool_id, call);
      // As with -o json, the answer is the last turn alone.
      result.answer = '';
    } else if (event?.type === 'tool_result') {
      const output = shorten(event.output || (event.error?.message ?? ''), MAX_TOOL_OUTPUT);
      Object.assign(pending.get(event.tool_id) ?? {}, {
        status: event.status === 'success' ? 'success' : 'error',
        output,
      });
      pending.delete(event.tool_id);
    } else if (event?.type === 'error') {
      result.warnings.push(event.message);
    } else if (event?.type === 'result') {
      const models = Object.entries(event.stats.models);
      const answered = models.length > 1 ? models.filter(([, stats]) => stats.total_tokens > 0) : models;
      result.complete = true;
      result.tokens = event.stats.total_tokens;
      result.models = answered.map(([name]) => name).sort();
      if (event.status !== 'success') result.error = event.error?.message ?? result.warnings.at(-1) ?? 'unknown error';
    }
  }
  const activations = tools.filter(({ name, status }) => name === 'activate_skill' && status === 'success');
  const refused = tools.find(({ status, output }) => status === 'error' && output.includes(BUILD_FILE_REFUSAL));
  if (refused) result.refusedEdit = basename(String(refused.args.file_path));
  return { ...result, trace: { tools, skills: activations.map(({ args }) => String(args.name)) } };
}
