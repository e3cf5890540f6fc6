import { lfsPaths } from '../git/attributes.ts';
import { changedPaths, hasContent, type PathChange, type TreePair } from '../git/diff.ts';
import type { GitDir } from '../git/git.ts';
import { readFiles, totalSize } from '../git/objects.ts';
import { type GitPath, pathText } from '../git/paths.ts';
import { editTree, MODE, type TreeEntry } from '../git/trees.ts';
import type { DroppedEdit } from '../outcome/report.ts';
import type { TransferFilter } from '../policy/transfer-filter.ts';
import { isFiltered } from './filtered-tree.ts';
import { MAX_WORK_BYTES, TOO_MUCH_WORK } from './snapshot.ts';

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

export interface Export {
  /** Trees of the touched paths alone, so the change can travel without the repository. */
  change: TreePair;
  dropped: DroppedEdit[];
}

export interface Boundary {
  filter: TransferFilter;
  /** What the head has and the agent never saw. */
  withheld: TreeEntry[];
}

/** The part of the agent's edits that may reach the user's branch. */
export async function exportChange(dir: GitDir, session: TreePair, boundary: Boundary): Promise<Export> {
  const edits = await changedPaths(dir, session);
  const blobs = edits.flatMap(({ before, after }) => [before, after]).filter(hasContent);
  if (
    (await totalSize(
      dir,
      blobs.map(({ id }) => id),
    )) > MAX_WORK_BYTES
  )
    throw new Error(TOO_MUCH_WORK);

  const crossesFilter = filterCrossing(boundary);
  const rawLfs = await rawLfsFiles(dir, session.after, edits);
  const kept: PathChange[] = [];
  const dropped: DroppedEdit[] = [];
  for (const edit of edits) {
    const because = crossesFilter(edit) ? 'filtered' : rawLfs.has(edit.path) ? 'lfs' : undefined;
    if (because) dropped.push({ path: pathText(edit.path), because });
    else kept.push(edit);
  }
  const sideOf = (side: 'before' | 'after'): Promise<string> =>
    editTree(
      dir,
      undefined,
      kept.flatMap(({ path, [side]: item }) => (item ? { path, ...item } : [])),
    );
  return { change: { before: await sideOf('before'), after: await sideOf('after') }, dropped };
}

/** An edit crosses the filter if it is to a filtered path, or would displace a withheld one. */
function filterCrossing({ filter, withheld }: Boundary): (edit: PathChange) => boolean {
  const files = new Set<string>(withheld.map(({ path }) => path));
  const folders = new Set(withheld.flatMap(({ path }) => foldersAbove(path)));
  return ({ path, before, after }) =>
    isFiltered(filter, path, after ?? before) ||
    files.has(path) ||
    folders.has(path) ||
    foldersAbove(path).some((above) => files.has(above));
}

function foldersAbove(path: GitPath): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

/** Files that belong in Git LFS and hold something other than a pointer. */
async function rawLfsFiles(dir: GitDir, tree: string, edits: PathChange[]): Promise<Set<GitPath>> {
  const written = edits.flatMap(({ path, after }) =>
    hasContent(after) && after.mode !== MODE.link ? { path, id: after.id } : [],
  );
  const tracked = await lfsPaths(
    dir,
    tree,
    written.map(({ path }) => path),
  );
  const candidates = written.filter(({ path }) => tracked.has(path));
  const contents = await readFiles(
    dir,
    candidates.map(({ id }) => id),
  );
  const raw = candidates.filter(
    (_, index) => contents[index]?.toString('latin1', 0, LFS_POINTER.length) !== LFS_POINTER,
  );
  return new Set(raw.map(({ path }) => path));
}
