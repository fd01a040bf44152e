import { join } from 'node:path';
import { counter } from '../core/lists.ts';
import type { Task } from '../core/task.ts';
import type { Transcript } from '../core/transcript.ts';
import type { FinishedTrial, ToolAccess, Trial, TrialRequest, Version } from '../core/trial.ts';
import { trialHash } from '../core/trial.ts';
import { overlayCwd, staged } from '../gemini/place.ts';
import type { Staging, Target } from '../targets/target.ts';
import type { Budget } from './budget.ts';
import type { Scheduler } from './scheduler.ts';
import type { Role } from './usage.ts';

export interface TrialSettings {
  target: Target;
  toolsFor(task: Task): ToolAccess;
  model: string;
  workspace: string;
  /** False puts the text in the prompt instead of in its file. */
  deployMode: boolean;
  /** The version that others are compared with. */
  original: Version;
  needsTrace(task: Task): boolean;
  /** An answer that was paid for before, outside this run's own calls. */
  earlierAnswer(trial: Trial, role: Role): Transcript | undefined;
}

/** Runs trials. Asked for the same one again, it takes a new sample. It knows nothing of grades. */
export class TrialRunner {
  readonly #scheduler: Scheduler;
  readonly #settings: TrialSettings;
  readonly #nextSample = counter();

  constructor(scheduler: Scheduler, settings: TrialSettings) {
    this.#scheduler = scheduler;
    this.#settings = settings;
  }

  /** In the order of the requests; undefined where the budget did not pay. */
  async run(requests: TrialRequest[], role: Role, budget: Budget): Promise<(FinishedTrial | undefined)[]> {
    const trials = requests.map((request) => this.#trialOf(request));
    const transcripts = new Map(trials.map((trial) => [trial, this.#settings.earlierAnswer(trial, role)]));
    const open = trials.filter((trial) => !transcripts.get(trial));
    const { original } = this.#settings;
    const calls = open.map((trial) => ({
      key: trialHash(trial),
      role,
      request: {
        model: trial.model,
        trial: {
          ...this.stage(trial),
          tools: trial.tools,
          trace: trial.trace,
          history: trial.task.history,
          shellOutput: trial.task.shell,
        },
      },
      isControl: trial.text === original.text && trial.imports === original.imports,
    }));
    const answers = await this.#scheduler.run(calls, budget);
    for (const [at, trial] of open.entries()) transcripts.set(trial, answers[at]);
    return [...transcripts].map(([trial, transcript]) => transcript && { ...trial, transcript });
  }

  /** The files and the prompt that put a text and a task before the agent. */
  stage({ text, imports = {}, task }: TrialRequest): Staging {
    const { target, deployMode } = this.#settings;
    const inPrompt = !deployMode && text !== null;
    const staging = inPrompt
      ? { ...target.stage(null, task), prompt: target.inline(text, task) }
      : target.stage(text, task);
    return {
      ...staging,
      files: { ...rowFiles(target, task), ...staged(target.place, Object.entries(imports)), ...staging.files },
    };
  }

  #trialOf(request: TrialRequest): Trial {
    const { toolsFor, model, workspace, needsTrace } = this.#settings;
    const tools = toolsFor(request.task);
    const first = { ...request, tools, model, workspace, trace: tools.shell || needsTrace(request.task), sample: 0 };
    return { ...first, sample: this.#nextSample(trialHash(first)) };
  }
}

/** The files that a row brings, by overlay path. */
export function rowFiles({ place }: Target, { files = {} }: Task): Record<string, string> {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [join(overlayCwd(place), path), content]));
}
