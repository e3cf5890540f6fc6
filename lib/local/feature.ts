import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { userGit } from '../infra/git/user-git.ts';
import { UserError } from '../util/user-error.ts';
import { type Clone, ORIGIN, type Worktree } from './clone/clone.ts';
import { excludeFolders } from './init/ignore-file.ts';
import type { Reporter } from './project.ts';

/** The path of a worktree of the user's own. A new branch starts from the default one. */
export async function openFeature(clone: Clone, branch: string, reporter: Reporter): Promise<string> {
  const find = async (): Promise<Worktree | undefined> =>
    (await clone.worktrees()).find((worktree) => worktree.branch === branch);
  const present = await find();
  if (present) return present.path;
  const folder = branch.replaceAll('/', '-');
  const path = join(clone.root, folder);
  if (existsSync(path)) throw new UserError(`${path} exists already. Move it, or choose another name.`);
  const start = await startOf(clone, branch);
  await excludeFolders(clone, [folder]);
  // With --force, git takes over from a worktree whose folder was deleted.
  await userGit(clone, ['worktree', 'add', '--quiet', '--force', path, ...start]).catch(
    async (error: Error) => {
      if (!(await find())) throw error;
      reporter.warn(`The post-checkout hook failed. ${error.message}`);
    },
  );
  return path;
}

async function startOf(clone: Clone, branch: string): Promise<string[]> {
  if (await clone.branchHead(branch)) return [branch];
  const shared = `refs/remotes/${ORIGIN}/${branch}`;
  if (await clone.commitAt(shared)) return ['-b', branch, shared];
  const trunk = await clone.defaultBranch();
  if (!trunk) throw new UserError('This repository has no commit to start from. Make one first.');
  return ['-b', branch, trunk.sha];
}
