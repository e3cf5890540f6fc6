import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../../infra/git/git.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import type { Box, Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { BaseBranch } from './base-branch.ts';
import { writePrivateGitDir } from './private-git-dir.ts';

export interface Contents {
  mirror: Mirror;
  branch: string;
  commit: string;
  base?: BaseBranch;
  /** The commit's tree with more files, which are left untracked. */
  withUntracked?: string;
  /** Files of the commit that the index is to show as in conflict. */
  unmerged?: TreeEntry[];
}

/** Makes a box's folders, which must not exist yet, and checks a commit out. Runs no code of the repository's. */
export async function fillBox(
  sandbox: Sandbox,
  box: Box,
  { mirror, branch, commit, base, withUntracked, unmerged = [] }: Contents,
): Promise<void> {
  const gitDir = { path: join(box.workspace, '.git'), searchPath: mirror.searchPath };
  await mkdir(box.home, { recursive: true });
  await writePrivateGitDir(gitDir.path, { branch, commit, objects: box.objects });
  const env = { GIT_WORK_TREE: box.workspace };
  await git(gitDir, ['read-tree', '--reset', '-u', withUntracked ?? commit], { env });
  if (withUntracked) await git(gitDir, ['read-tree', '--reset', commit], { env });
  if (unmerged.length > 0) {
    const entries = unmerged.map(({ mode, id, path }) => `0 ${id}\t${path}\0${mode} ${id} 2\t${path}\0`);
    const input = Buffer.from(entries.join(''), 'latin1');
    await git(gitDir, ['update-index', '-z', '--index-info'], { env, input });
  }
  await writePrivateGitDir(gitDir.path, { branch, commit, base, objects: sandbox.locate(box).objects });
}
