import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../config/user-error.ts';
import { userGit } from '../git/user-git.ts';
import { isBranchName } from '../policy/policy-names.ts';
import { type Clone, ORIGIN } from './clone.ts';
import { excludeFolders } from './ignore-file.ts';

/** A worktree of the user's own, on `feature/<name>`. A new branch starts from the default one. */
export async function openFeature(clone: Clone, typed: string): Promise<{ path: string; branch: string }> {
  const name = typed
    .trim()
    .normalize()
    .replace(/^feature\//, '');
  const branch = `feature/${name}`;
  if (!isBranchName(branch))
    throw new UserError(`Git does not take "${branch}" as a branch. Use a name such as dark-mode.`);
  const present = (await clone.worktrees()).find((worktree) => worktree.branch === branch);
  if (present) return { path: present.path, branch };
  const folder = branch.replaceAll('/', '-');
  const path = join(clone.root, folder);
  if (existsSync(path)) throw new UserError(`${path} exists already. Move it, or choose another name.`);
  const start = await startOf(clone, branch);
  await excludeFolders(clone, [folder]);
  // With --force, git takes over from a worktree whose folder was deleted.
  await userGit(clone, ['worktree', 'add', '--quiet', '--force', path, ...start]);
  return { path, branch };
}

async function startOf(clone: Clone, branch: string): Promise<string[]> {
  if (await clone.branchHead(branch)) return [branch];
  const shared = `refs/remotes/${ORIGIN}/${branch}`;
  if (await clone.commitAt(shared)) return ['-b', branch, shared];
  const trunk = await clone.defaultBranch();
  if (!trunk) throw new UserError('This repository has no commit to start from. Make one first.');
  return ['-b', branch, trunk.sha];
}
