import {
  hasSizeOfPointer,
  isConflictedPointer,
  isPointer,
  MAX_POINTER_BYTES,
  parsePointer,
} from '../../infra/content/pointer.ts';
import { asStored, type WithLfs } from '../../infra/content/stored.ts';
import { isAttributesFile, lfsPaths } from '../../infra/git/attributes.ts';
import {
  blobIdsOf,
  changedPaths,
  type PathChange,
  sizedChanges,
  type TreePair,
} from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readBlobs } from '../../infra/git/objects.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import { editTree, type Item, listTree, type TreeEdit, type TreeEntry } from '../../infra/git/trees.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { takeFiles } from './script.ts';
import { lfsFilesAmong } from './tree-facts.ts';

/** No patch may be larger. */
const TAKEN_BYTES = 100 * 1024 * 1024;

/**
 * A snapshot has pointers for all Git LFS files. This puts the content in place of those that the tree `before`
 * does not have, so a file that was only moved or copied is never read. Those in `tooLarge` are as they were.
 */
export async function withLfsContent(
  trees: TreePair,
  { sandbox, mirror }: { sandbox: Sandbox; mirror: GitDir },
): Promise<{ tree: string; tooLarge: GitPath[] }> {
  // By their form and not their attributes, which may have come from a file that is not in the tree.
  const small = (await sizedChanges(mirror, trees)).filter(({ bytes }) => hasSizeOfPointer(bytes.after));
  const versions = small.map((edit) =>
    edit.bytes.before <= MAX_POINTER_BYTES ? edit : { after: edit.after },
  );
  const blobs = await readBlobs(mirror, blobIdsOf(versions));
  const oidOf = (item: Item | undefined): string | undefined => parsePointer(blobs.get(item?.id))?.oid;
  const pointers = small.filter(({ after }) => oidOf(after));
  if (pointers.length === 0) return { tree: trees.after, tooLarge: [] };

  const known = new Set<string | undefined>((await listTree(mirror, trees.before)).map(({ id }) => id));
  const unknown = pointers.filter(({ after }) => !known.has(after?.id));
  // One that was committed in an unusual form keeps that.
  const same = unknown.filter(({ before, after }) => oidOf(before) === oidOf(after));
  const sizes = await sandbox.sizesOf(unknown.filter((edit) => !same.includes(edit)).map(({ path }) => path));
  const tooLarge = overflow([...sizes.keys()], (path) => sizes.get(path) ?? 0, TAKEN_BYTES);
  const wanted = [...sizes.keys()].filter((path) => !tooLarge.has(path));
  const edits: TreeEdit[] = [
    ...same.flatMap(({ path, before, after }) =>
      before && after ? { path, id: before.id, mode: after.mode } : [],
    ),
    ...unknown.filter(({ path }) => tooLarge.has(path)).map(reverse),
    ...(await takeFiles(sandbox, mirror, wanted)),
  ];
  return { tree: await editTree(mirror, trees.after, edits), tooLarge: [...tooLarge] };
}

function reverse({ path, before }: PathChange): TreeEdit {
  return before ? { path, ...before } : { path, remove: true };
}

/** The edits in Git LFS paths that hold two pointers between conflict markers, and so no file. */
export async function conflictedPointers(
  mirror: GitDir,
  tree: string,
  edits: PathChange[],
): Promise<Set<GitPath>> {
  const files = await lfsFilesAmong(mirror, tree, writtenIn(edits));
  return new Set(files.flatMap(({ path, small }) => (isConflictedPointer(small) ? path : [])));
}

/** The paths at which a change holds content that belongs in Git LFS, going by `tree` and what was kept out of it. */
export async function lfsContentIn(
  mirror: GitDir,
  change: TreePair,
  { tree, withheld }: { tree: string; withheld: TreeEntry[] },
): Promise<GitPath[] | undefined> {
  const attributes = await editTree(mirror, tree, withheld.filter(isAttributesFile));
  const files = await lfsFilesAmong(mirror, attributes, writtenIn(await changedPaths(mirror, change)));
  // Git LFS leaves an empty file as it is.
  const paths = files.flatMap(({ path, small }) => (small?.length === 0 || isPointer(small) ? [] : path));
  return paths.length > 0 ? paths : undefined;
}

/** The change for a later turn. Where the workspace lacks the attributes, nothing would give a pointer its content. */
export async function forWorkspace<T extends WithLfs>(
  mirror: GitDir,
  change: T,
  startTree: string,
): Promise<T> {
  if (!change.lfs) return change;
  const attributes = (await listTree(mirror, change.after)).filter(isAttributesFile);
  const seen = await lfsPaths(mirror, await editTree(mirror, startTree, attributes), change.lfs as GitPath[]);
  return asStored(mirror, { ...change, lfs: [...seen] });
}

function writtenIn(edits: PathChange[]): TreeEntry[] {
  return edits.flatMap(({ path, after }) => (after ? { path, ...after } : []));
}
