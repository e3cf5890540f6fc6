import { changedPaths } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import type { MergedTree } from '../../infra/git/merge.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import { encryptedAmong } from './encrypted.ts';
import type { Boundary } from './export.ts';
import { isFiltered } from './filtered-tree.ts';

/**
 * The conflicts that an agent cannot resolve: its workspace lacks the file or has another version, the file is
 * encrypted, or edits to it are dropped.
 */
export async function outOfReach(
  dir: GitDir,
  { tree, conflicts, stages }: MergedTree,
  {
    startTree,
    boundary,
    placeOf,
  }: { startTree: string; boundary: Boundary; placeOf(path: GitPath): GitPath | undefined },
): Promise<GitPath[]> {
  if (stages.length === 0) return [];
  const replaced = new Set(
    (await changedPaths(dir, { before: tree, after: startTree })).map(({ path }) => path),
  );
  // A file that has a copy elsewhere is new to the start tree there.
  const isThere = (path: GitPath, place = placeOf(path)): boolean =>
    place !== undefined && replaced.has(place) === (place !== path);
  const hidden = stages.filter(
    (entry) => !isThere(entry.path) || isFiltered(boundary.filter, entry.path, entry),
  );
  const encrypted = await encryptedAmong(dir, conflicts, { attributes: tree, stored: tree });
  return [...new Set([...hidden.map(({ path }) => path), ...encrypted])];
}
