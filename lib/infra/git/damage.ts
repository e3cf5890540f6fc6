import { type GitDir, GitError, git } from './git.ts';
import { RemoteError } from './remote.ts';

/** Old histories have these, such as an author with no e-mail address, and git works with them. */
const ODDITY = /^(?:(?:error|warning) in (?:commit|tree|tag|blob) |notice: |warning: )/;

/** Whether a damaged repository could be the cause. To find out means reading all of it. */
export function hintsAtDamage(error: unknown): boolean {
  return error instanceof GitError || (error instanceof RemoteError && !error.isOfAccess);
}

export async function isDamaged(dir: GitDir): Promise<boolean> {
  try {
    await git(dir, ['fsck', '--no-dangling', '--no-progress']);
    return false;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // Killed, or out of time: that says nothing of the repository.
    if (error.exitCode === undefined) return false;
    const said = `${error.message.replace('git fsck failed: ', '')}\n${error.stdout}`;
    return said.split('\n').some((line) => line && !ODDITY.test(line));
  }
}
