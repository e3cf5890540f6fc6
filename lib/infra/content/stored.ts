import { writeFile } from 'node:fs/promises';
import type { TreePair } from '../git/diff.ts';
import type { GitDir } from '../git/git.ts';
import { readBlobs } from '../git/objects.ts';
import { editTree, file, listTree, type TreeEntry } from '../git/trees.ts';
import { ContentCache } from './cache.ts';
import { type LfsUpload, objectOf, pointerTo } from './pointer.ts';

/**
 * A change holds the content of its Git LFS files, so that this is saved, scanned, measured and handed over like
 * any other. `lfs` has their paths. They become pointers when the change is put on a tree.
 */
export interface WithLfs extends TreePair {
  lfs?: string[];
}

/** In the cache, for an object that only an agent's work has so far. */
export function unpublishedKey(oid: string): string {
  return `unpublished ${oid}`;
}

/** The entries that hold content. */
export async function lfsFilesOf(dir: GitDir, { after, lfs }: WithLfs): Promise<TreeEntry[]> {
  if (!lfs) return [];
  const paths = new Set(lfs);
  return (await listTree(dir, after)).filter(({ path }) => paths.has(path));
}

export async function objectsOf(dir: GitDir, files: TreeEntry[]): Promise<(TreeEntry & LfsUpload)[]> {
  const ids = files.map(({ id }) => id);
  const contents = await readBlobs(dir, ids);
  return files.map((entry) => {
    const content = contents.get(entry.id);
    if (!content) throw new Error(`The mirror has lost the content of ${entry.path}`);
    return { ...entry, ...objectOf(content) };
  });
}

/** The change as `git commit` would store it. Checkouts find its content in the mirror's cache. */
export async function asStored<T extends WithLfs>(mirror: GitDir, change: T): Promise<T> {
  const files = await lfsFilesOf(mirror, change);
  if (files.length === 0) return change;
  const cache = new ContentCache(mirror);
  const objects = await objectsOf(mirror, files);
  for (const { oid, content } of objects) {
    const key = unpublishedKey(oid);
    if (!(await cache.find(key))) await cache.add(key, (path) => writeFile(path, content, { flush: true }));
  }
  const written = await editTree(
    mirror,
    undefined,
    objects.map((object) => file(object.oid, pointerTo(object))),
  );
  const ids = new Map<string, string>((await listTree(mirror, written)).map(({ path, id }) => [path, id]));
  const pointers = objects.map(({ path, mode, oid }) => ({ path, mode, id: ids.get(oid) ?? '' }));
  return { ...change, after: await editTree(mirror, change.after, pointers), lfs: undefined };
}
