import { basename, dirname, join, relative } from 'node:path';
import { EXIT, InputError, MeasureError } from '../core/errors.ts';
import { git, gitPaths } from '../core/git.ts';
import { withLock } from '../core/lock.ts';
import { isWithin, realPath } from '../core/paths.ts';
import { makeScratch } from '../core/scratch.ts';
import { makePrivateFolder, readRecord, writeRecord } from '../core/stored.ts';
import { ignoreInGit } from '../runs/store.ts';
import { type CommandOptions, Commands } from './commands.ts';
import { isScored, Population, type Scored, type Solution } from './population.ts';
import { type Recheck, scoreAgain, summarise } from './recheck.ts';
import { type SearchPlan, search } from './search.ts';
import { protects, type StepContext } from './step.ts';
import { keepAlive, openRepository, type Repository, Worktree } from './worktree.ts';

export interface RepoJob extends CommandOptions, SearchPlan {
  folder: string;
  data: string;
  jobs: number;
  minimize: boolean;
  protect: string[];
  maxSeconds?: number;
  branch?: string;
  /** Ends the run early, with what it has. */
  interruption: AbortSignal;
  onNotice(text: string): void;
}

export interface RepoResult {
  root: string;
  /** Holds the commands' output and the report. */
  folder: string;
  minimize: boolean;
  steps: number;
  solutions: Solution[];
  start: Scored;
  best: Scored;
  lineage: Solution[];
  diffstat: string;
  recheck?: Recheck;
  summary: string;
  gaveUp?: string;
  branch?: string;
  exitCode: number;
}

/** Evolves a repository from HEAD. It writes only objects, refs under `refs/gemini-evolve/`, and the branch asked for. */
export async function evolveRepo(job: RepoJob): Promise<RepoResult> {
  const repository = await openRepository(job.folder);
  const data = realPath(join(realPath(dirname(job.data)), basename(job.data)));
  await refuseBadNames(repository, job);
  return withLock(`repo ${data}`, `Another run is using ${data}. Wait for it to end, or stop it.`, async () => {
    const { root } = repository;
    const population = await Population.open(data, root, job.minimize);
    const folder = `${data}.run`;
    if (makePrivateFolder(folder)) ignoreInGit(folder);
    keepDirection(join(folder, 'direction.json'), job.minimize, population.solutions.length > 0);
    const notData = isWithin(root, data) ? [`:(exclude,literal)${relative(root, data)}`] : [];
    if (await git(root, ['status', '--porcelain', '--', '.', ...notData]))
      job.onNotice('There are uncommitted changes. They are left alone, and the run starts from HEAD without them.');

    const scratch = makeScratch();
    try {
      const worktrees = Array.from(
        { length: job.jobs },
        (_, at) => new Worktree(repository, join(scratch.path, String(at))),
      );
      const context = { ...job, root, population, commands: new Commands(job, folder), signal: job.interruption };
      return await run(job, context, worktrees as [Worktree], repository.head, folder);
    } finally {
      scratch.remove();
    }
  });
}

async function run(
  job: RepoJob,
  context: StepContext,
  worktrees: [Worktree],
  head: string,
  folder: string,
): Promise<RepoResult> {
  const { root, population, commands } = context;
  const [first] = worktrees;
  const score = async (commit: string, log = commands.outputOf(commit)) => {
    await first.checkOut(commit);
    return commands.evaluate(first.path, log, job.interruption);
  };

  const known = population.get(head);
  if (!known || !isScored(known)) {
    const result = await score(head);
    if (typeof result !== 'number')
      throw new MeasureError(
        `HEAD cannot be scored: ${result.problem}. The output is in ${result.log}. --evaluate runs in a fresh checkout, which has only committed files.`,
      );
    await keepAlive(root, head);
    population.trees.add(await git(root, ['rev-parse', `${head}^{tree}`]));
    population.record(head, null, result);
  }
  for (const { commit } of population.solutions.filter(({ evaluated }) => !evaluated)) {
    const result = await score(commit);
    population.record(commit, null, typeof result === 'number' ? result : null);
    job.onNotice(`Scored ${commit.slice(0, 10)} again: ${typeof result === 'number' ? result : result.problem}.`);
  }
  const start = population.get(head) as Scored;
  job.onNotice(`HEAD scores ${start.score}.`);

  const deadline = new AbortController();
  const timer = job.maxSeconds ? setTimeout(() => deadline.abort(), job.maxSeconds * 1000) : undefined;
  const signal = AbortSignal.any([job.interruption, deadline.signal]);
  const { steps, gaveUp } = await search({ ...context, signal }, worktrees, job).finally(() => clearTimeout(timer));

  const best =
    population.ranked[0] && population.isBetter(population.ranked[0].score, start.score) ? population.ranked[0] : start;
  const rescore = (commit: string) => score(commit, join(folder, 'recheck.log'));
  const recheck = best === start ? undefined : await scoreAgain(job, start, best, rescore);
  const isGain = recheck !== undefined && recheck.gain.low > 0;
  const branch = best === start ? undefined : job.branch;
  // The empty old value makes git refuse a branch that has appeared meanwhile.
  if (branch) await git(root, ['update-ref', `refs/heads/${branch}`, best.commit, '']);

  return {
    root,
    folder,
    minimize: job.minimize,
    steps,
    solutions: population.solutions,
    start,
    best,
    lineage: population.lineage(best),
    diffstat: await git(root, [
      'diff-tree',
      '-r',
      '--stat=100',
      '--stat-count=40',
      '--no-color',
      start.commit,
      best.commit,
    ]),
    recheck,
    summary: summarise(start, best, recheck),
    gaveUp,
    branch,
    exitCode: job.interruption.aborted
      ? EXIT.interrupted
      : gaveUp
        ? EXIT.unmeasured
        : isGain
          ? EXIT.ok
          : EXIT.notAccepted,
  };
}

/** A resumed run that lost its --minimize would climb the wrong way without a word. */
function keepDirection(path: string, minimize: boolean, isResumed: boolean): void {
  if (isResumed && readRecord<{ minimize: boolean }>(path)?.minimize === !minimize) {
    throw new InputError(
      `This data file was made ${minimize ? 'without' : 'with'} --minimize. Do the same now, or delete ${path} to turn round.`,
    );
  }
  writeRecord(path, { minimize });
}

async function refuseBadNames({ root, head }: Repository, { branch, protect, onNotice }: RepoJob): Promise<void> {
  const files = protect.length ? await gitPaths(root, ['ls-tree', '-r', '-z', '--name-only', head]) : [];
  for (const glob of protect.filter((one) => !files.some(protects([one]))))
    onNotice(`--protect ${glob} matches no file of HEAD.`);
  if (!branch) return;
  await git(root, ['check-ref-format', '--branch', branch]).catch(() => {
    throw new InputError(`--branch ${branch} is not a valid branch name. Choose another.`);
  });
  const taken = (await git(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'])).split('\n');
  const clash = taken.find((name) => name && (isWithin(name, branch) || isWithin(branch, name)));
  if (clash) throw new InputError(`The branch ${clash} exists, and is never moved. Choose another name for --branch.`);
}
