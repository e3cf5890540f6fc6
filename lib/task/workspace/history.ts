import type { TransferFilter } from '../../domain/policy/transfer-filter.ts';
import { changedPaths, type PathChange } from '../../infra/git/diff.ts';
import { type GitDir, git, gitBytes } from '../../infra/git/git.ts';
import type { StagedEntry } from '../../infra/git/merge.ts';
import { commitAfter, mergeBase, treeOf } from '../../infra/git/objects.ts';
import { exactPattern, topmostBeside } from '../../infra/git/paths.ts';
import { editTree, listTree } from '../../infra/git/trees.ts';
import type { Branch, History } from '../../infra/sandbox/git-dir.ts';
import { isFiltered } from './filtered-tree.ts';

/** How a workspace's files came about. */
interface Origins {
  head: string;
  /** A commit that is merged into it, and the conflicts that are left. */
  merged?: string;
  unmerged: StagedEntry[];
  /** The head's tree, or git's merge. */
  whole: string;
  /** That tree as an agent is given it. */
  startTree: string;
  /** And with its earlier work. */
  tree: string;
}

/**
 * What the agent's git shows: the branch's real commits, with any earlier work as one more, or as a merge in
 * progress. What Lathe has taken out of the workspace or put into it is in no commit and no diff.
 */
export async function historyOf(
  dir: GitDir,
  { head, merged, unmerged, whole, startTree, tree }: Origins,
): Promise<History> {
  const own = await changedPaths(dir, { before: whole, after: startTree });
  const index = tree === startTree ? whole : await reverting(dir, tree, own);
  const skipped = own.flatMap(({ path, before }) => (before ? path : []));
  const present = skipped.length > 0 ? (await listTree(dir, tree)).map(({ path }) => path) : [];
  const files = {
    index,
    skipped,
    outside: topmostBeside(skipped, present).map(exactPattern),
    added: own.flatMap(({ path, before }) => (before ? [] : exactPattern(path))),
  };
  const isSkipped = new Set(skipped);
  const stages = unmerged.filter(({ path }) => !isSkipped.has(path));
  if (merged && stages.length > 0) return { ...files, head, merging: { sha: merged, stages } };
  if (!merged && index === whole) return { ...files, head };
  const message = index === whole ? 'Merge the base' : "The agent's work so far";
  return { ...files, head: await commitAfter(dir, { tree: index, parent: head, merges: merged, message }) };
}

/**
 * Another branch, for a checkout of `commit`. Its changes to filtered paths are hidden: merging them would bring
 * those files into the workspace, or conflict with the harness. Lathe merges them itself.
 */
export async function withoutFiltered(
  dir: GitDir,
  commit: string,
  { branch, sha }: Branch,
  hides: TransferFilter,
): Promise<Branch> {
  const fork = await mergeBase(dir, commit, sha);
  if (!fork || fork === sha) return { branch, sha };
  const tree = await treeOf(dir, sha);
  const hidden = (await changedPaths(dir, { before: fork, after: tree })).filter(({ path, before, after }) =>
    isFiltered(hides, path, after ?? before),
  );
  if (hidden.length === 0) return { branch, sha };
  const original = (await gitBytes(dir, ['cat-file', 'commit', sha])).toString('latin1');
  const input = Buffer.from(original.replace(tree, await reverting(dir, tree, hidden)), 'latin1');
  const write = ['hash-object', '-t', 'commit', '-w', '--literally', '--stdin'];
  return { branch, sha, replacement: await git(dir, write, { input }) };
}

/** Removals go first, since a folder may have taken the place of a file. */
function reverting(dir: GitDir, tree: string, changes: PathChange[]): Promise<string> {
  return editTree(dir, tree, [
    ...changes.map(({ path }) => ({ path, remove: true as const })),
    ...changes.flatMap(({ path, before }) => (before ? { path, ...before } : [])),
  ]);
}
