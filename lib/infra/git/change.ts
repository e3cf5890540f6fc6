import { asStored, lfsFilesOf, type WithLfs } from '../content/stored.ts';
import { applyChange } from './apply.ts';
import type { TreePair } from './diff.ts';
import { withMarkersLeft } from './markers.ts';
import { type MergedTree, mergeCommits } from './merge.ts';
import type { Mirror } from './mirror.ts';
import { isAncestor, treeOf } from './objects.ts';
import type { GitPath } from './paths.ts';
import type { TreeEntry } from './trees.ts';

/** A merge of the base branch, at the commit `base`. */
export interface Merge {
  base: string;
  branch: string;
  /** The conflicts that whoever merged has dealt with, though markers may be left. */
  conflicts: string[];
}

/** Trees of the touched paths alone. With `merge`, they are what differs from git's own merge, which may be nothing. */
export interface Change extends WithLfs {
  merge?: Merge;
}

export interface StartingPoint extends MergedTree {
  /** The second parent, unless the commit already has it. */
  merged?: string;
}

/** A change on a commit, as whole trees. `before` is the starting point, so the two differ by the change alone. */
export interface Step extends TreePair {
  onto: string;
  merged?: string;
  /** The content of the change's Git LFS files, for which `after` has pointers. */
  lfsFiles?: TreeEntry[];
}

/** The tree that a change to a commit is measured from: the commit's own, or git's merge of the base into it. */
export async function startingPoint(
  mirror: Mirror,
  onto: string,
  merge: Omit<Merge, 'conflicts'> | undefined,
): Promise<StartingPoint> {
  if (merge) await mirror.obtain(merge.base, `refs/heads/${merge.branch}`);
  if (!merge || (await isAncestor(mirror, merge.base, onto)))
    return { tree: await treeOf(mirror, onto), conflicts: [], stages: [] };
  return { ...(await mergeCommits(mirror, onto, merge.base)), merged: merge.base };
}

/** `unresolved` is the conflicts of a merge that the change does not settle. */
export async function putOn(
  mirror: Mirror,
  onto: string,
  change: Change,
): Promise<{ step: Step; unresolved: GitPath[] } | { conflicts: GitPath[] }> {
  const { tree: before, conflicts, stages, merged } = await startingPoint(mirror, onto, change.merge);
  const applied = await applyChange(mirror, await asStored(mirror, change), before);
  if ('conflicts' in applied) return applied;
  const step = { before, after: applied.tree, onto, merged, lfsFiles: await lfsFilesOf(mirror, change) };
  const seen = new Set(change.merge?.conflicts);
  const marked = merged ? await withMarkersLeft(mirror, step, { merged, stages }) : [];
  return { step, unresolved: [...new Set([...conflicts.filter((path) => !seen.has(path)), ...marked])] };
}
