import { z } from 'zod';
import { attempt } from '../../core/errors.ts';
import { sum } from '../../core/lists.ts';
import type { Transcript } from '../agent.ts';

/** What the CLI printed, in either of its formats. */
export interface CliOutput extends Omit<Transcript, 'stop'> {
  /** False if the output ends before the CLI's closing record. */
  complete: boolean;
  error?: string;
}

const modelStats = z.object({
  api: z
    .object({ totalRequests: z.number().catch(1), totalErrors: z.number().catch(0) })
    .catch({ totalRequests: 1, totalErrors: 0 }),
  tokens: z.object({ total: z.number() }).catch({ total: 0 }),
});
const output = z.object({
  response: z.string().optional(),
  stats: z.object({ models: z.record(z.string(), modelStats) }).catch({ models: {} }),
  error: z.object({ message: z.string() }).optional(),
});

/** Reads `-o json`: the result on stdout or, after a fatal error, at the end of stderr. */
export function parseJsonOutput(stdout: string, stderr: string): CliOutput {
  const { response, stats, error } = lastObject(stdout) ?? lastObject(stderr) ?? output.parse({});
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
  };
}

/** Warnings may stand before and after it. */
function lastObject(text: string): z.infer<typeof output> | undefined {
  for (const [json] of [...text.matchAll(/(?<![^\n])(?:\[ERROR\] )?\{(?:[^\n]*\}|\r?\n[\s\S]*?\n\})/g)].reverse()) {
    const { data } = output.safeParse(attempt(() => JSON.parse(json.slice(json.indexOf('{')))));
    if (data?.response !== undefined || data?.error) return data;
  }
  return undefined;
}
