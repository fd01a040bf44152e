import { join } from 'node:path';
import type { TrialSetup } from '../agents/agent.ts';
import type { Ask } from '../agents/helpers.ts';
import type { Scheduler } from '../agents/scheduler.ts';
import { MeasureError, settleAll } from '../core/errors.ts';
import { chunks, groupBy, sum } from '../core/lists.ts';
import { seededRandom } from '../core/random.ts';
import type { Check, Task } from '../core/task.ts';
import { fingerprint } from '../core/text.ts';
import { overlayCwd } from '../targets/place.ts';
import type { Target } from '../targets/target.ts';
import { RunawayRegex } from './checks/regex.ts';
import { inspectWorkspace, typeOf } from './checks/registry.ts';
import { ANSWERS_PER_CALL, type Case, type Grade, judge } from './judge.ts';
import { keywordGrade, marksFor, needsGrade } from './marks.ts';
import type { Attempt, Evaluate, Mark, Trial } from './trial.ts';

export interface ScoringOptions {
  /** True: the judge sees every row. False: keywords stand in for it. Unset: it sees rows without checks. */
  llmJudge?: boolean;
  captureTrace: boolean;
  deployMode: boolean;
  seed: number;
}

interface Parts {
  target: Target;
  scheduler: Scheduler;
  ask: Ask;
  model: string;
  /** What the judge reads as the owner's wishes. Never a candidate. */
  intent: string;
  options: ScoringOptions;
  onNotice(text: string): void;
}

const UNREADABLE_JUDGE_LIMIT = 3;

/** The calls that `trials` trials cost when `judged` of them go to the judge. */
export function callsFor(trials: number, judged: number): number {
  return trials + Math.ceil(judged / ANSWERS_PER_CALL);
}

export function isJudged(task: Task, { llmJudge }: ScoringOptions): boolean {
  return llmJudge !== false && needsGrade(task, llmJudge);
}

function identityOf({ text, task }: Attempt): string {
  return fingerprint([text, task.key]);
}

/** Runs texts on tasks and scores the answers. It is the only place that does. */
export class Evaluator {
  readonly #parts: Parts;
  readonly #known = new Map<string, Promise<Trial | undefined>>();
  readonly #told = new Set<string>();
  #unreadableInARow = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  readonly cost = (tasks: Task[]): number =>
    callsFor(tasks.length, tasks.filter((task) => isJudged(task, this.#parts.options)).length);

  /** An attempt that was made before is not made again, unless `fresh` asks for it. */
  readonly evaluate: Evaluate = async (attempts, { fresh, role } = {}) => {
    if (fresh) return this.#run(attempts, role ?? 'trial');
    const keyed = attempts.map((attempt) => ({ attempt, key: identityOf(attempt) }));
    const unknown = new Map(keyed.filter(({ key }) => !this.#known.has(key)).map(({ key, attempt }) => [key, attempt]));
    const running = this.#run([...unknown.values()], role ?? 'trial');
    for (const [at, key] of [...unknown.keys()].entries())
      this.#known.set(
        key,
        running.then((trials) => trials[at]),
      );
    return settleAll(keyed.map(({ key }) => this.#known.get(key) as Promise<Trial | undefined>));
  };

  async #run(attempts: Attempt[], role: 'trial' | 'holdout'): Promise<(Trial | undefined)[]> {
    const { scheduler, model, options } = this.#parts;
    const calls = attempts.map((attempt) => ({
      request: { role, model, trial: this.#setUp(attempt) },
      identity: identityOf(attempt),
    }));
    const transcripts = await scheduler.callAll(calls, Math.ceil((attempts.length - 1) / 4));
    const cases = attempts.map((attempt, at) => transcripts[at] && { ...attempt, transcript: transcripts[at] });
    const grades = await this.#grade(cases.filter((one) => one !== undefined));
    return cases.map((one) => {
      if (!one || (needsGrade(one.task, options.llmJudge) && !grades.has(one))) return undefined;
      const marks = this.#marksOf(one, grades.get(one));
      if (!marks.length) return undefined;
      return {
        ...one,
        marks,
        score: sum(marks.map((mark) => mark.score * mark.weight)),
        passed: marks.every((mark) => mark.passed),
      };
    });
  }

  #marksOf({ task, transcript }: Case, grade: Grade | undefined): Mark[] {
    try {
      return marksFor(task, this.#checksOf(task), transcript, grade);
    } catch (error) {
      if (!(error instanceof RunawayRegex)) throw error;
      if (!this.#told.has(error.message)) this.#parts.onNotice(error.message);
      this.#told.add(error.message);
      return [];
    }
  }

  #setUp({ text, task }: Attempt): TrialSetup {
    const { target, options } = this.#parts;
    const inPrompt = !options.deployMode && text !== null;
    const staging = inPrompt
      ? { ...target.stage(null, task), prompt: target.inline(text, task) }
      : target.stage(text, task);
    const rowFiles = Object.entries(task.files ?? {}).map(([path, content]) => [
      join(overlayCwd(target.place), path),
      content,
    ]);
    const looksAt = this.#checksOf(task).map((check) => typeOf(check).looksAt);
    return {
      ...staging,
      files: { ...Object.fromEntries(rowFiles), ...staging.files },
      trace: options.captureTrace || looksAt.includes('trace'),
      ...(looksAt.includes('workspace') && {
        inspect: (workspace: string) => inspectWorkspace(task.checks, workspace),
      }),
    };
  }

  #checksOf({ checks, shouldActivate }: Task): Check[] {
    const { target, options } = this.#parts;
    if (shouldActivate === undefined || !target.skillName || !options.deployMode) return checks;
    return [...checks, { type: shouldActivate ? 'skill-used' : 'not-skill-used', value: target.skillName }];
  }

  async #grade(cases: Case[]): Promise<Map<Case, Grade>> {
    const { options } = this.#parts;
    const grades = new Map<Case, Grade>();
    const forJudge: Case[] = [];
    for (const one of cases.filter(({ task }) => needsGrade(task, options.llmJudge))) {
      if (one.transcript.stop !== 'done') grades.set(one, { score: 0, feedback: '' });
      else if (options.llmJudge === false)
        grades.set(one, keywordGrade(one.task.expected ?? '', one.transcript.answer));
      else forJudge.push(one);
    }
    if (!forJudge.length) return grades;
    // Answers to one task share a call, so that a strict or lenient call moves both sides alike.
    const random = seededRandom(
      options.seed,
      forJudge.map(({ task, transcript }) => [task.key, transcript.answer]),
    );
    const byTask = random.shuffled([...groupBy(forJudge, ({ task }) => task.key).values()]).flat();
    await settleAll(chunks(byTask, ANSWERS_PER_CALL).map((batch) => this.#judgeInto(grades, random.shuffled(batch))));
    return grades;
  }

  async #judgeInto(grades: Map<Case, Grade>, batch: Case[]): Promise<void> {
    const { ask, intent, onNotice } = this.#parts;
    const given = await judge(ask, intent, batch);
    this.#unreadableInARow = given ? 0 : this.#unreadableInARow + 1;
    if (this.#unreadableInARow >= UNREADABLE_JUDGE_LIMIT) {
      throw new MeasureError(
        "The judge's replies cannot be read. Set GEMINI_EVOLVE_JUDGE_MODEL to a stronger model, or give the rows checks.",
      );
    }
    if (!given) return onNotice(`The judge's reply could not be read, so ${batch.length} answers are left out.`);
    for (const [at, grade] of given.entries()) grades.set(batch[at] as Case, grade);
  }
}
