import { randomInt } from 'node:crypto';
import type { AgentOptions } from '../agents/agent.ts';
import type { Models } from '../calls/helpers.ts';
import { absolutePath, variable } from '../core/config.ts';
import { InputError } from '../core/errors.ts';
import { findSecrets } from '../core/secrets.ts';
import { oneLine, printable } from '../core/text.ts';
import type { EngineOptions } from '../engines/engine.ts';
import { ENGINES } from '../engines/registry.ts';
import { concreteModel, FAST_MODEL, STRONG_MODEL } from '../gemini/models.ts';
import { settingsAt } from '../gemini/settings.ts';
import type { GradingOptions } from '../grading/method.ts';
import type { Target } from '../targets/target.ts';
import type { Flags } from './defaults.ts';
import { DEFAULTS } from './defaults.ts';

const WISHES = { most: 10, characters: 500 };

export const BUDGETS = { light: 200, medium: 400, heavy: 1000 };

/** Everything that decides a run, with every default filled in. It is stored, so that a resumed run goes the same way. */
export interface Options extends AgentOptions, GradingOptions, EngineOptions {
  engine: string;
  seed: number;
  goal: 'improve' | 'shrink';
  budget: keyof typeof BUDGETS;
  maxCalls?: number;
  concurrency: number;
  models: Models;
  /** Whether the target's stored tasks are used, and whether the run's are added to them. */
  storedTasks: boolean;
  saveTasks: boolean;
  maxRequests?: number;
  /** What `--want` asks for. */
  wishes: string[];
  evalSource: 'synthetic' | 'session' | 'golden';
  /** Unset: as many as the rules need. */
  datasetSize?: number;
  maxBytes: number;
  /** In percent. */
  maxGrowth: number;
  minImprovement: number;
  /** In points. */
  maxLoss: number;
  output: string;
  apply: boolean;
  dryRun: boolean;
  /** Set by a trigger: the hash and size of the user's own last text, and this try's part of the 5%. */
  unattended?: { userHash: string; growthBase: number; share: number; knownLessons?: string[] };
  /** For `eval`. */
  against?: string;
  repeat: number;
  minScore?: number;
}

/** A flag beats a variable beats a default. */
export function resolveOptions(flags: Flags, target: Pick<Target, 'place' | 'maxBytes'>): Options {
  const {
    evalDataset,
    evalSource = evalDataset ? 'golden' : 'synthetic',
    gepaBudget,
    maxCalls,
    against,
    engine = 'gepa',
  } = flags;
  if (evalSource === 'golden' && !evalDataset)
    throw new InputError('--eval-source golden needs your tasks: add --eval-dataset FILE.');
  if (evalSource !== 'golden' && evalDataset)
    throw new InputError(`--eval-dataset cannot go with --eval-source ${evalSource}. Drop one of them.`);
  if (!ENGINES.some(({ name }) => name === engine))
    throw new InputError(
      `There is no engine "${engine}". Use --engine ${ENGINES.map(({ name }) => name).join(' or ')}.`,
    );
  if (flags.agentCommand && flags.captureTrace)
    throw new InputError('--agent-command gives no trace. Drop --capture-trace.');
  const wishes = readWishes(flags);
  return {
    wishes,
    storedTasks: !flags.evalSource && !evalDataset,
    saveTasks: flags.saveTasks ?? false,
    maxRequests: flags.maxRequests,
    engine,
    goal: flags.goal ?? 'improve',
    budget: gepaBudget ?? 'light',
    maxCalls: gepaBudget && maxCalls ? Math.min(maxCalls, BUDGETS[gepaBudget]) : maxCalls,
    generations: flags.generations ?? DEFAULTS.generations,
    population: flags.population ?? DEFAULTS.population,
    seed: flags.seed ?? randomInt(1_000_000),
    models: resolveModels(flags, target),
    evalSource,
    evalDataset: evalDataset && absolutePath(evalDataset),
    datasetSize: flags.datasetSize,
    llmJudge: flags.llmJudge,
    captureTrace: flags.captureTrace ?? false,
    deployMode: flags.deployMode ?? true,
    approvalMode: flags.approvalMode ?? (wishes.length || evalSource === 'session' ? 'default' : 'plan'),
    allowTools: flags.allowTool ?? [],
    allowEdits: flags.allowEdits ?? false,
    agentCommand: flags.agentCommand,
    mcp: flags.mcp !== false && !switchedOn('NO_MCP'),
    concurrency: flags.concurrency ?? DEFAULTS.concurrency,
    timeoutSeconds: flags.timeout ?? DEFAULTS.timeout,
    maxBytes: flags.maxSize ?? target.maxBytes,
    maxGrowth: flags.maxGrowth ?? DEFAULTS.maxGrowth,
    minImprovement: flags.minImprovement ?? DEFAULTS.minImprovement,
    maxLoss: flags.maxLoss ?? DEFAULTS.maxLoss,
    output: absolutePath(flags.output ?? DEFAULTS.output),
    apply: flags.apply ?? false,
    dryRun: flags.dryRun ?? false,
    against: against && (against === 'none' || against.startsWith('git:') ? against : absolutePath(against)),
    repeat: flags.repeat ?? 1,
    minScore: flags.minScore,
  };
}

function readWishes({ want = [], goal }: Flags): string[] {
  const wishes = [...new Set(want.map((wish) => oneLine(printable(wish), Number.POSITIVE_INFINITY)))];
  if (wishes.length && goal === 'shrink')
    throw new InputError('--want cannot go with --goal shrink. Run one after the other.');
  if (wishes.length > WISHES.most || wishes.some(({ length }) => length > WISHES.characters))
    throw new InputError(
      `A run takes up to ${WISHES.most} wishes of ${WISHES.characters} characters. Give each --want one short rule.`,
    );
  if (findSecrets(wishes.join('\n')).length)
    throw new InputError('A wish seems to hold a key or a password. Say it without the value.');
  return wishes;
}

/** For a command with many targets, or none yet: a mistake in the flags is told once, and at once. */
export function checkFlags(flags: Flags): void {
  resolveOptions(flags, { place: {}, maxBytes: 0 });
}

export function resolveModels({ model, reflectionModel }: Flags, { place }: Pick<Target, 'place'>): Options['models'] {
  const choice = (named: string | undefined, fallback: string) => ({
    name: named ?? fallback,
    isDefault: named === undefined,
  });
  const mutator = variable('MUTATOR_MODEL') ?? FAST_MODEL;
  const judge = choice(variable('JUDGE_MODEL'), STRONG_MODEL);
  return {
    trial: model ?? concreteModel(settingsAt(place)) ?? mutator,
    mutator,
    dataset: choice(variable('DATASET_MODEL'), FAST_MODEL),
    judge,
    reflection: reflectionModel ? choice(reflectionModel, judge.name) : judge,
  };
}

function switchedOn(name: string): boolean {
  const value = variable(name)?.toLowerCase() ?? 'no';
  if (['1', 'true', 'yes', '0', 'false', 'no'].includes(value)) return ['1', 'true', 'yes'].includes(value);
  throw new InputError(`GEMINI_EVOLVE_${name} is "${value}". Use 1, true or yes, or 0, false or no.`);
}
