import { isConflictedPointer, isPointer, parsePointer } from '../../infra/content/pointer.ts';
import { isAttributesFile } from '../../infra/git/attributes.ts';
import { changedPaths, type PathChange, type TreePair } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import { editTree, listTree, type TreeEdit, type TreeEntry } from '../../infra/git/trees.ts';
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
  const edits = new Map((await changedPaths(mirror, trees)).map((edit) => [edit.path, edit]));
  const files = await lfsFilesAmong(mirror, trees.after, writtenIn([...edits.values()]));
  if (files.length === 0) return { tree: trees.after, tooLarge: [] };

  const known = new Set((await listTree(mirror, trees.before)).map(({ id }) => id));
  const unknown = files.filter(({ id, small }) => !known.has(id) && parsePointer(small));
  const idBefore = ({ path }: TreeEntry): string | undefined => edits.get(path)?.before?.id;
  const earlier = await lfsFilesAmong(
    mirror,
    trees.before,
    unknown.flatMap((file) => {
      const before = edits.get(file.path)?.before;
      return before ? { path: file.path, ...before } : [];
    }),
  );
  // The same content, whose pointer was committed in an unusual form.
  const oids = new Map(earlier.map(({ path, small }) => [path, parsePointer(small)?.oid]));
  const same = unknown.filter(({ path, small }) => oids.get(path) === parsePointer(small)?.oid);

  const sizes = await sandbox.sizesOf(unknown.filter((file) => !same.includes(file)).map(({ path }) => path));
  const tooLarge = overflow([...sizes.keys()], (path) => sizes.get(path) ?? 0, TAKEN_BYTES);
  const taken = await takeFiles(
    sandbox,
    mirror,
    [...sizes.keys()].filter((path) => !tooLarge.has(path)),
  );
  const reverted = (path: GitPath): TreeEdit => {
    const before = edits.get(path)?.before;
    return before ? { path, ...before } : { path, remove: true };
  };
  const kept = same.map((file) => ({ path: file.path, mode: file.mode, id: idBefore(file) ?? file.id }));
  return {
    tree: await editTree(mirror, trees.after, [...kept, ...taken, ...Array.from(tooLarge, reverted)]),
    tooLarge: [...tooLarge],
  };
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

function writtenIn(edits: PathChange[]): TreeEntry[] {
  return edits.flatMap(({ path, after }) => (after ? { path, ...after } : []));
}
