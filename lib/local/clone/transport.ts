import type { GitDir, GitError } from '../../infra/git/git.ts';
import { type BranchUpdate, EVERY_TAG, type PushResult, type Transport } from '../../infra/git/remote.ts';
import { userGit } from '../../infra/git/user-git.ts';
import { UserError } from '../../util/user-error.ts';
import type { Clone } from './clone.ts';

/** Brings objects into the user's clone, and touches nothing else there. */
export const FETCH: string[] =
  'fetch --quiet --no-tags --no-write-fetch-head --no-recurse-submodules --no-auto-gc'.split(' ');

/** Makes the clone a mirror's remote. `move` sets a branch, once the clone has the commit. */
export function transportToClone(
  clone: Clone,
  move: (update: BranchUpdate) => Promise<PushResult>,
): Transport {
  return {
    fetchRef: (mirror, ref, into) => sendToMirror(clone, mirror, ref, into),
    fetchTags: (mirror) => sendTags(clone, mirror),
    async pushBranch(mirror, update) {
      // Only version 2 serves a commit that no ref names.
      await userGit(clone, [...FETCH, '--', mirror.path, update.to], {
        config: ['protocol.version=2', 'protocol.file.allow=always'],
      });
      return move(update);
    },
  };
}

/** Sets a branch that is still where it was. One that is checked out is the user's, and stays. */
export async function moveBranch(clone: Clone, { branch, from, to }: BranchUpdate): Promise<PushResult> {
  if ((await clone.branchHead(branch)) !== from) return { accepted: false, reason: `${branch} has moved.` };
  const holder = (await clone.worktrees()).find((worktree) => worktree.branch === branch);
  if (holder) return { accepted: false, reason: `${branch} is checked out in ${holder.path}.` };
  await userGit(clone, ['update-ref', '-m', 'lathe', `refs/heads/${branch}`, to, from ?? '']);
  return { accepted: true };
}

/** With plumbing, which runs no hook and sends no tag. */
async function sendToMirror(clone: Clone, mirror: GitDir, ref: string, into: string): Promise<boolean> {
  const sha = await clone.commitAt(ref);
  if (!sha) return false;
  await userGit(clone, ['send-pack', '--quiet', '--signed=false', mirror.path, `+${sha}:${into}`]).catch(
    explainPartialClone,
  );
  return true;
}

/** Only a push can prune, so it is told to do nothing else that the user has set up. */
async function sendTags(clone: Clone, mirror: GitDir): Promise<void> {
  const flags = [
    '--quiet',
    '--prune',
    '--no-verify',
    '--no-signed',
    '--no-follow-tags',
    '--recurse-submodules=no',
  ];
  await userGit(clone, ['push', ...flags, '--', mirror.path, EVERY_TAG], {
    config: ['protocol.file.allow=always', 'push.pushOption=', 'push.negotiate=false'],
  }).catch(explainPartialClone);
}

function explainPartialClone(error: GitError): never {
  if (error.kind !== 'partial-clone') throw error;
  throw new UserError('This is a partial clone, and its remote did not give the missing files. Go online.');
}
