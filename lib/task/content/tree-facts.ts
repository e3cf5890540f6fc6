import { declarationsIn } from '../../infra/content/gitmodules.ts';
import { isPointer, MAX_POINTER_BYTES, parsePointer } from '../../infra/content/pointer.ts';
import { isAttributesFile, lfsPaths } from '../../infra/git/attributes.ts';
import { type GitDir, gitFact } from '../../infra/git/git.ts';
import { isOrdinaryFile } from '../../infra/git/listing.ts';
import { readBlobs, sizesOf } from '../../infra/git/objects.ts';
import { listTree, MODE, type TreeEntry } from '../../infra/git/trees.ts';
import type { TreeFacts } from './content.ts';

export async function readTreeFacts(dir: GitDir, commit: string): Promise<TreeFacts> {
  const entries = await listTree(dir, commit);
  const declarations = entries.some(isSubmodule) ? await declarationsIn(dir, entries) : [];
  const usesLfs = await namesLfs(dir, entries);
  const files = usesLfs ? await lfsFilesAmong(dir, commit, entries) : [];
  return {
    entries,
    declarations,
    usesLfs,
    pointers: files.flatMap(({ small, ...entry }) => {
      const object = parsePointer(small);
      return object ? { ...entry, object, text: String(small) } : [];
    }),
    raw: files.flatMap(({ path, small }) => (isPointer(small) ? [] : path)),
  };
}

/** Cheap, since most repositories are done with this. */
async function namesLfs(dir: GitDir, entries: TreeEntry[]): Promise<boolean> {
  const ids = entries
    .filter(isAttributesFile)
    .filter(isOrdinaryFile)
    .map(({ id }) => `${id}\n`);
  return (
    ids.length > 0 && (await gitFact(dir, ['cat-file', '--batch'], [], ids.join(''))).includes('filter=lfs')
  );
}

export function isSubmodule({ mode }: { mode: string }): boolean {
  return mode === MODE.submodule;
}

/** Those of the entries that the tree's attributes give to Git LFS. `small` has the bytes of one that could be a pointer. */
export async function lfsFilesAmong(
  dir: GitDir,
  tree: string,
  entries: TreeEntry[],
): Promise<(TreeEntry & { small?: Buffer })[]> {
  const files = entries.filter(isOrdinaryFile);
  if (files.length === 0 || !(await namesLfs(dir, await listTree(dir, tree)))) return [];
  const tracked = await lfsPaths(
    dir,
    tree,
    files.map(({ path }) => path),
  );
  const inLfs = files.filter(({ path }) => tracked.has(path));
  const sizes = await sizesOf(
    dir,
    inLfs.map(({ id }) => id),
  );
  const ids = [...sizes].flatMap(([id, size]) => (size <= MAX_POINTER_BYTES ? id : []));
  const contents = await readBlobs(dir, ids);
  return inLfs.map((entry) => ({ ...entry, small: contents.get(entry.id) }));
}
