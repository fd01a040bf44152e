import { z } from 'zod';
import { orUndefined } from '../core/errors.ts';
import { sum } from '../core/lists.ts';
import type { Transcript } from '../core/transcript.ts';

/** What the CLI printed, in either of its formats. */
export interface CliOutput extends Omit<Transcript, 'stop'> {
  /** False if the output ends before the CLI's closing record. */
  complete: boolean;
  error?: string;
  warnings: string[];
}

const MOST_OBJECTS = 100;

const modelStats = z.object({
  api: z
    .object({ totalRequests: z.number().catch(1), totalErrors: z.number().catch(0) })
    .catch({ totalRequests: 1, totalErrors: 0 }),
  tokens: z.object({ total: z.number() }).catch({ total: 0 }),
});
const output = z.object({
  response: z.string().optional(),
  warnings: z.array(z.string()).catch([]),
  stats: z.object({ models: z.record(z.string(), modelStats) }).catch({ models: {} }),
  error: z.object({ message: z.string() }).optional(),
});

/** Reads `-o json`: the result on stdout or, after a fatal error, at the end of stderr. */
export function parseJsonOutput(stdout: string, stderr: string): CliOutput {
  const { response, stats, error, warnings } = lastObject(stdout) ?? lastObject(stderr) ?? output.parse({});
  const models = Object.entries(stats.models);
  return {
    answer: response ?? '',
    models: models
      .filter(([, { api }]) => api.totalRequests > api.totalErrors)
      .map(([name]) => name)
      .sort(),
    requests: sum(models.map(([, { api }]) => api.totalRequests)),
    tokens: sum(models.map(([, { tokens }]) => tokens.total)),
    complete: response !== undefined,
    error: error?.message,
    warnings,
  };
}

/** Warnings may stand before and after it. */
function lastObject(text: string): z.infer<typeof output> | undefined {
  const lines = text.split(/\r?\n/);
  // An object stands on one line, or reaches from a "{" to the next "}" that starts a line.
  let close = -1;
  for (let at = lines.length - 1, tried = 0; at >= 0 && tried < MOST_OBJECTS; at--) {
    const line = (lines[at] ?? '').replace(/^\[ERROR\] /, '');
    if (line.startsWith('}')) close = at;
    if (!line.startsWith('{')) continue;
    const json = line === '{' ? ['{', ...lines.slice(at + 1, Math.max(0, close)), '}'].join('\n') : line;
    const { data } = output.safeParse(line === '{' && close < 0 ? undefined : orUndefined(() => JSON.parse(json)));
    if (data?.response !== undefined || data?.error) return data;
    [close, tried] = [-1, tried + 1];
  }
  return undefined;
}
