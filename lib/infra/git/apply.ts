import { changedPaths, type TreePair } from './diff.ts';
import type { GitDir } from './git.ts';
import { mergeTree } from './merge.ts';
import { writeCommit } from './objects.ts';
import { collidesWith, type GitPath } from './paths.ts';
import { editTree, listTree } from './trees.ts';

type Applied = { tree: string } | { conflicts: GitPath[] };

/**
 * Makes a change to another tree, three-way. The change's trees need hold only the paths that it touches,
 * and no other path is altered: shown the rest, git would take a similar file for a renamed one, and edit that.
 */
export async function applyChange(dir: GitDir, change: TreePair, onto: string): Promise<Applied> {
  const touched = (await changedPaths(dir, change)).map(({ path }) => path);
  const isTouched = new Set(touched);
  const entries = await listTree(dir, onto);
  const isInTheWay = collidesWith(touched);
  const conflicts = entries
    .map(({ path }) => path)
    .filter((path) => !isTouched.has(path) && isInTheWay(path));
  if (conflicts.length > 0) return { conflicts };

  const present = entries.filter(({ path }) => isTouched.has(path));
  const merged = await merge(dir, change, await editTree(dir, undefined, present));
  if ('conflicts' in merged) return merged;
  const removals = present.map(({ path }) => ({ path, remove: true as const }));
  return { tree: await editTree(dir, onto, [...removals, ...(await listTree(dir, merged.tree))]) };
}

async function merge(dir: GitDir, change: TreePair, ours: string): Promise<Applied> {
  if (ours === change.before) return { tree: change.after };
  const base = await writeCommit(dir, { tree: change.before, message: 'base' });
  const sides = await Promise.all(
    [ours, change.after].map((tree) => writeCommit(dir, { tree, parent: base, message: 'side' })),
  );
  // In trees this sparse, moving one file looks like moving its whole folder.
  const { tree, conflicts } = await mergeTree(dir, sides, ['merge.directoryRenames=false']);
  return conflicts.length > 0 ? { conflicts } : { tree };
}
