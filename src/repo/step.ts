import { existsSync } from 'node:fs';
import picomatch from 'picomatch';
import { messageOf } from '../core/errors.ts';
import { git, gitPaths } from '../core/git.ts';
import type { CommandFailure, Commands } from './commands.ts';
import type { Population, Scored } from './population.ts';
import type { Worktree } from './worktree.ts';

export interface StepContext {
  root: string;
  population: Population;
  commands: Commands;
  protect: string[];
  minimize: boolean;
  signal: AbortSignal;
}

export interface Step {
  number: number;
  /** Unique over all runs on one data file. */
  name: string;
  seed: number;
  base: Scored;
}

export type StepEnd = { commit: string; score: number } | { seen: true } | CommandFailure;

/** Mutates the base, commits what changed, and scores it. */
export async function takeStep(
  context: StepContext,
  worktree: Worktree,
  { number, name, seed, base }: Step,
): Promise<StepEnd> {
  const { root, population, commands, signal } = context;
  const output = commands.outputOf(base.commit);
  await worktree.checkOut(base.commit);
  const variables = {
    GEMINI_EVOLVE_PARENT_COMMIT: base.commit,
    GEMINI_EVOLVE_PARENT_SCORE: String(base.score),
    GEMINI_EVOLVE_PARENT_OUTPUT: existsSync(output) ? output : '/dev/null',
    GEMINI_EVOLVE_DIRECTION: context.minimize ? 'minimize' : 'maximize',
    GEMINI_EVOLVE_STEP: String(number),
    GEMINI_EVOLVE_SEED: String(seed),
  };
  const { failure, blame } = await commands.mutate(worktree.path, name, variables, signal);
  if (failure) return failure;

  const tree = await worktree
    .snapshot()
    .catch((error) => blame(`the mutation left files that cannot be committed (${messageOf(error)})`));
  if (typeof tree !== 'string') return tree;
  if (population.trees.has(tree)) {
    return tree === (await git(root, ['rev-parse', `${base.commit}^{tree}`]))
      ? blame('the mutation changed nothing')
      : { seen: true };
  }
  const touched = await protectedChange(context, base.commit, tree);
  if (touched) return blame(`the mutation changed ${touched}, which is protected`);
  // A step beside this one may have reached the same tree meanwhile.
  if (population.trees.has(tree)) return { seen: true };
  population.trees.add(tree);

  const commit = await worktree.commit(tree, base.commit, `gemini-evolve: step ${name}`);
  const score = await commands.evaluate(worktree.path, commands.outputOf(commit), signal);
  population.record(commit, base.commit, typeof score === 'number' ? score : null);
  return typeof score === 'number' ? { commit, score } : score;
}

/** As in .gitignore, a folder's name covers all in it, and a pattern with no slash matches at any depth. */
export function protects(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const bare = glob.replace(/\/+$/, '');
    const anchored = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
    return [anchored, `${anchored}/**`];
  });
  const isMatch = picomatch(patterns, { dot: true });
  return (path) => isMatch(path);
}

async function protectedChange({ root, protect }: StepContext, from: string, to: string): Promise<string | undefined> {
  if (!protect.length) return undefined;
  return (await gitPaths(root, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to])).find(
    protects(protect),
  );
}
