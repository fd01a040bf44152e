/**
 * The fields that git prints for a command with `-z`. A repository with no commit, or a machine with no git, gives
 * none: the checks then go by the disk alone.
 */
export async function askGit(root: string, args: string[], input?: string): Promise<string[]> {
  // Loading the process runner takes longer than checking a file that needs no git.
  const { git } = await import('../../core/git.ts');
  // A partial clone would fetch from its remote what it needs to see a rename.
  const printed = await git(root, args, { input, env: { GIT_NO_LAZY_FETCH: '1' } }).catch(() => '');
  return printed.split('\0').filter(Boolean);
}
