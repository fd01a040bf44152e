import { gitPaths } from '../../core/git.ts';

/** A partial clone would fetch from its remote what it needs to see a rename. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1' };

/** A repository with no commit, or a machine with no git, gives no fields: the checks then go by the disk alone. */
export function askGit(root: string, args: string[], input?: string): Promise<string[]> {
  return gitPaths(root, args, { env: OFFLINE, input }).catch(() => []);
}
