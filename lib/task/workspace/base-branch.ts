import type { TransferFilter } from '../../domain/policy/transfer-filter.ts';
import { changedPaths } from '../../infra/git/diff.ts';
import { type GitDir, git, gitBytes, gitOrNo } from '../../infra/git/git.ts';
import { treeOf } from '../../infra/git/objects.ts';
import { editTree } from '../../infra/git/trees.ts';
import type { Branch } from '../../infra/sandbox/git-dir.ts';
import { isFiltered } from './filtered-tree.ts';

/**
 * The base for a checkout of `commit`. Its changes to filtered paths are hidden: merging them would bring those
 * files into the workspace, or conflict with the harness. Lathe merges them itself.
 */
export async function baseBranchFor(
  dir: GitDir,
  commit: string,
  { branch, sha }: Branch,
  hides: TransferFilter,
): Promise<Branch | undefined> {
  // A local task may start from a detached HEAD.
  if (branch === 'HEAD') return undefined;
  const fork = await gitOrNo(dir, ['merge-base', commit, sha]);
  if (!fork || fork === sha) return { branch, sha };
  const tree = await treeOf(dir, sha);
  const reverted = (await changedPaths(dir, { before: fork, after: tree }))
    .filter(({ path, before, after }) => isFiltered(hides, path, after ?? before))
    .map(({ path, before }) => (before ? { path, ...before } : { path, remove: true as const }));
  if (reverted.length === 0) return { branch, sha };
  const original = (await gitBytes(dir, ['cat-file', 'commit', sha])).toString('latin1');
  const input = Buffer.from(original.replace(tree, await editTree(dir, tree, reverted)), 'latin1');
  const write = ['hash-object', '-t', 'commit', '-w', '--literally', '--stdin'];
  return { branch, sha, replacement: await git(dir, write, { input }) };
}
