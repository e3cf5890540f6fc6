import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { BareRepository } from './bare-repository.ts';

export interface TreeEntry {
  path: string;
  mode: string;
  type: string;
  sha: string;
  size: number;
}

/** `tree` is an id. */
export async function listTree(
  git: BareRepository,
  tree: string,
  ...options: string[]
): Promise<TreeEntry[]> {
  const listing = await git.cached(['ls-tree', '-z', '--long', ...options, tree]);
  return [...listing.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)\0/g)].map(
    ([, mode = '', type = '', sha = '', size, path = '']) => ({
      path,
      mode,
      type,
      sha,
      size: Number(size) || 0,
    }),
  );
}

/** A new tree from `base`. A change without `sha` deletes, and a file replaces a folder in its way. */
export async function writeTree(
  git: BareRepository,
  base: string | undefined,
  changes: { path: string; mode: string; sha?: string }[],
): Promise<string> {
  const env = { GIT_INDEX_FILE: join(git.dir, `index-${randomUUID()}`) };
  const input = changes
    .map(({ path, mode, sha }) => `${sha ? mode : 0} ${sha ?? '0'.repeat(40)}\t${path}\0`)
    .join('');
  try {
    await git.bytes(['read-tree', base ?? '--empty'], { env });
    await git.bytes(['update-index', '-z', '--index-info'], { env, input });
    return await git.text(['write-tree'], { env });
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
