import { execFile } from 'node:child_process';

/** In a hook, these would point git at the repository that is being committed to. */
const NO_OTHER_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
};
/** A partial clone would fetch from its remote what it needs to see a rename. */
const ONLY_READ = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' };

/**
 * The fields that git prints for a reading command with `-z`. A repository with no commit, or a machine with no git,
 * gives none: the checks then go by the disk alone. `core/git.ts` is not used, since loading its process runner takes
 * a fifth of the time that a whole check may take.
 */
export function askGit(root: string, args: string[], input = ''): Promise<string[]> {
  const env = { ...process.env, ...NO_OTHER_REPOSITORY, ...ONLY_READ };
  return new Promise((resolve) => {
    const options = { cwd: root, env, maxBuffer: Number.POSITIVE_INFINITY };
    const { stdin } = execFile('git', ['-c', 'core.fsmonitor=false', ...args], options, (error, printed) =>
      resolve(error ? [] : printed.split('\0').filter(Boolean)),
    );
    // git may end before it has read its input, and its exit code says why.
    stdin?.on('error', () => {}).end(input);
  });
}
