import { applyChange } from './apply.ts';
import type { TreePair } from './diff.ts';
import type { GitDir } from './git.ts';
import { type MergedTree, mergeCommits } from './merge.ts';
import type { Mirror } from './mirror.ts';
import { isAncestor, readFiles, treeOf } from './objects.ts';
import type { GitPath } from './paths.ts';
import { listTree } from './trees.ts';

const CONFLICT_MARKER = /^(?:<{7,}|>{7,}) .*/gm;

/** A merge of the base branch, at the commit `base`. */
export interface Merge {
  base: string;
  branch: string;
  /** The conflicts that whoever merged has dealt with, though markers may be left. */
  conflicts: string[];
}

/** Trees of the touched paths alone. With `merge`, they are what differs from git's own merge, which may be nothing. */
export interface Change extends TreePair {
  merge?: Merge;
}

interface StartingPoint extends MergedTree {
  /** The second parent, unless the commit already has it. */
  merged?: string;
}

/** A change on a commit, as whole trees. `before` is the starting point, so the two differ by the change alone. */
export interface Step extends TreePair {
  onto: string;
  merged?: string;
}

/** The tree that a change to a commit is measured from: the commit's own, or git's merge of the base into it. */
export async function startingPoint(
  mirror: Mirror,
  onto: string,
  merge: Omit<Merge, 'conflicts'> | undefined,
): Promise<StartingPoint> {
  if (merge) await mirror.obtain(merge.base, `refs/heads/${merge.branch}`);
  if (!merge || (await isAncestor(mirror, merge.base, onto)))
    return { tree: await treeOf(mirror, onto), conflicts: [] };
  return { ...(await mergeCommits(mirror, onto, merge.base)), merged: merge.base };
}

/** `unresolved` is the conflicts of a merge that the change does not settle. */
export async function putOn(
  mirror: Mirror,
  onto: string,
  change: Change,
): Promise<{ step: Step; unresolved: GitPath[] } | { conflicts: GitPath[] }> {
  const { tree: before, conflicts, merged } = await startingPoint(mirror, onto, change.merge);
  const applied = await applyChange(mirror, change, before);
  if ('conflicts' in applied) return applied;
  const step = { before, after: applied.tree, onto, merged };
  const seen = new Set(change.merge?.conflicts);
  const marked = merged ? await withNewMarkers(mirror, conflicts, step.after, [onto, merged]) : [];
  return { step, unresolved: conflicts.filter((path) => !seen.has(path) || marked.includes(path)) };
}

/** A marker that a parent has too, as in a page about merging, is ordinary text. */
async function withNewMarkers(
  dir: GitDir,
  paths: GitPath[],
  tree: string,
  parents: string[],
): Promise<GitPath[]> {
  const markersIn = async (treeish: string): Promise<Map<GitPath, string[]>> => {
    const entries = (await listTree(dir, treeish)).filter(({ path }) => paths.includes(path));
    const ids = entries.map(({ id }) => id);
    const texts = (await readFiles(dir, ids)).map((content) => content?.toString('latin1'));
    return new Map(entries.map(({ path }, i) => [path, texts[i]?.match(CONFLICT_MARKER) ?? []]));
  };
  if (paths.length === 0) return [];
  const [now, earlier] = [await markersIn(tree), await Promise.all(parents.map(markersIn))];
  return paths.filter((path) =>
    now.get(path)?.some((marker) => !earlier.some((parent) => parent.get(path)?.includes(marker))),
  );
}
