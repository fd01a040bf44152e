import { mean } from '../../core/lists.ts';
import { byteSize, shorten } from '../../core/text.ts';
import { reachesMinimum } from '../../gates/holdout.ts';
import { failureFeedback, gainOf, isFlaky, type Result } from './result.ts';

/** `constraints_passed` is about the text, and not about how it scored. */
const MEASURED_GATES = ['holdout', 'mended_rules', 'own_rows', 'other_rules'];

/** `metrics.json`, and what `--json` prints. Scores run from 0 to 1. */
export function metricsOf(result: Result) {
  const { target, verdict, before, after, comparison, gates, options, usage, rows } = result;
  return {
    target_name: target.name,
    target_path: target.path,
    target_type: target.type,
    run: result.run?.id ?? null,
    output_dir: result.run?.folder ?? null,
    verdict: verdict.outcome,
    summary: verdict.summary,
    advice: verdict.advice ?? null,
    baseline_score: before?.score ?? null,
    evolved_score: after.score ?? null,
    improvement_pct: improvementPercent(result),
    file_gain: gainOf(result) ?? null,
    gain: comparison?.gain ?? null,
    compared_tasks: comparison?.tasks ?? 0,
    compared_pairs: comparison?.pairs ?? 0,
    baseline_size: byteSize(before?.text ?? ''),
    evolved_size: byteSize(after.text),
    generations: result.steps,
    elapsed_seconds: result.elapsedSeconds,
    constraints_passed: gates.every(({ name, passed }) => passed || MEASURED_GATES.includes(name)),
    meets_min_improvement: comparison !== undefined && reachesMinimum(comparison, options.minImprovement),
    min_improvement_pct: options.minImprovement,
    timestamp: result.timestamp,
    engine: options.engine,
    goal: options.goal,
    seed: options.seed,
    split: result.sizes ?? null,
    gates,
    rules: result.rules.map(({ example, ...row }) => ({
      ...row,
      example: example && { ...example, answer: shorten(example.answer, 2000) },
    })),
    changes: result.changes.map(({ leftOut, ...change }) => ({ ...change, left_out: leftOut ?? null })),
    dropped_tasks: result.dropped,
    added_rules: result.added,
    model: result.model ?? null,
    tasks_left_out: result.leftOut,
    calls: usage.calls,
    calls_by_role: usage.byRole,
    failed_calls: usage.failed,
    api_requests: usage.requests,
    tokens: usage.tokens,
    tokens_per_task: { baseline: tokensPerTask(result, 'before'), evolved: tokensPerTask(result, 'after') },
    ...(options.goal === 'shrink' && {
      saved_per_request: savings(result),
      pass_without_file: result.withoutFile ?? null,
    }),
    ...(result.job === 'eval' && {
      score: after.score,
      tasks: rows.map((row) => ({
        id: row.id ?? null,
        task: row.task,
        score: mean(row.after.map(({ score }) => score)),
        passed: row.after.every(({ passed }) => passed),
        flaky: isFlaky(row),
        feedback: failureFeedback(row),
      })),
    }),
  };
}

/** The whole file's gain as a share of its old score. From a score of nothing, a point counts as a percent. */
export function improvementPercent(result: Result): number {
  return (100 * (gainOf(result) ?? 0)) / (result.before?.score || 1);
}

export function tokensPerTask({ rows }: Result, side: 'before' | 'after'): number {
  return Math.round(mean(rows.flatMap((row) => row[side].map(({ tokens }) => tokens))));
}

/** Token counts of whole trials are too noisy to show this, so it is estimated at four bytes a token. */
export function savings({ before, after }: Result): { bytes: number; tokens: number } {
  const bytes = byteSize(before?.text ?? '') - byteSize(after.text);
  return { bytes, tokens: Math.round(bytes / 4) };
}
