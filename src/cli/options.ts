import { randomInt } from 'node:crypto';
import { concreteModel } from '../agents/gemini/overlay-settings.ts';
import { absolutePath, DEFAULT_MODELS, variable } from '../core/config.ts';
import { InputError } from '../core/errors.ts';
import { BUDGETS, type Options } from '../evolve/options.ts';
import { engineFor } from '../evolve/plan.ts';
import { settingsAt } from '../targets/settings.ts';
import type { Target } from '../targets/target.ts';
import { DEFAULTS, type Flags } from './flags.ts';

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
  if (flags.agentCommand && flags.captureTrace)
    throw new InputError('--agent-command gives no trace. Drop --capture-trace.');
  return {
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
    datasetSize: flags.datasetSize ?? DEFAULTS.datasetSize,
    llmJudge: flags.llmJudge,
    captureTrace: flags.captureTrace ?? false,
    deployMode: flags.deployMode ?? true,
    approvalMode: flags.approvalMode ?? 'plan',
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

/** For a command with many targets, or none yet: a mistake in the flags is told once, and at once. */
export function checkFlags(flags: Flags): void {
  engineFor(resolveOptions(flags, { place: {}, maxBytes: 0 }));
}

function resolveModels({ model, reflectionModel }: Flags, { place }: Pick<Target, 'place'>): Options['models'] {
  const choice = (named: string | undefined, fallback: string) => ({
    name: named ?? fallback,
    isDefault: named === undefined,
  });
  const mutator = variable('MUTATOR_MODEL') ?? DEFAULT_MODELS.mutator;
  const judge = choice(variable('JUDGE_MODEL'), DEFAULT_MODELS.judge);
  return {
    trial: model ?? concreteModel(settingsAt(place)) ?? mutator,
    mutator,
    dataset: choice(variable('DATASET_MODEL'), DEFAULT_MODELS.dataset),
    judge,
    reflection: reflectionModel ? choice(reflectionModel, judge.name) : judge,
  };
}

function switchedOn(name: string): boolean {
  const value = variable(name)?.toLowerCase() ?? 'no';
  if (['1', 'true', 'yes', '0', 'false', 'no'].includes(value)) return ['1', 'true', 'yes'].includes(value);
  throw new InputError(`GEMINI_EVOLVE_${name} is "${value}". Use 1, true or yes, or 0, false or no.`);
}
