import { subtract } from '../../util/multiset.ts';
import { changedPaths, hasContent, type TreePair } from './diff.ts';
import type { GitDir } from './git.ts';
import type { StagedEntry } from './merge.ts';
import { readBlobs } from './objects.ts';
import type { GitPath } from './paths.ts';
import { listTree } from './trees.ts';

/** A longer row of `=` is far more often a heading's. */
const MARKER = /^(?:(?:<{7,}|>{7,}|\|{7,})(?: .*)?|={7})$/gm;

/**
 * The files that still have conflict markers, after a change to git's merge of the commit `merged`. A marker that
 * the two sides have too, as in a page about merging, is ordinary text.
 */
export async function withMarkersLeft(
  dir: GitDir,
  change: TreePair,
  { merged, stages }: { merged: string; stages: StagedEntry[] },
): Promise<GitPath[]> {
  if (stages.length === 0) return [];
  const conflicted = new Set(stages.map(({ path }) => path));
  const edited = new Set((await changedPaths(dir, change)).map(({ path }) => path));
  const files = (await listTree(dir, change.after)).filter(
    ({ path }) => conflicted.has(path) || edited.has(path),
  );
  const ids = [...files, ...stages].filter(hasContent).map(({ id }) => id);
  const blobs = await readBlobs(dir, ids);
  const markersIn = (id?: string): string[] => blobs.get(id)?.toString('latin1').match(MARKER) ?? [];
  const versions = new Map(stages.map(({ stage, path, id }) => [`${stage}${path}`, id]));
  const isGitsOwn = (marker: string): boolean => marker.includes(`> ${merged}`);

  function hasMarkerLeft(path: GitPath, id: string): boolean {
    // A file that conflicted may have been moved or copied.
    if (!conflicted.has(path)) return markersIn(id).some(isGitsOwn);
    // Where both sides renamed a file, git stages it with its markers.
    const [ancestor = [], ours = [], theirs = []] = [1, 2, 3]
      .map((stage) => markersIn(versions.get(`${stage}${path}`)))
      .map((markers) => (markers.some(isGitsOwn) ? [] : markers));
    const inBoth = subtract(ancestor, [...subtract(ancestor, ours), ...subtract(ancestor, theirs)]);
    return subtract(markersIn(id), subtract([...ours, ...theirs], inBoth)).length > 0;
  }
  return files.filter(({ path, id }) => hasMarkerLeft(path, id)).map(({ path }) => path);
}
