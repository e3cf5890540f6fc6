import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type GitDir, git, gitBytes } from './git.ts';
import { fieldsOf, type GitPath } from './paths.ts';
import { listTree } from './trees.ts';

export function isAttributesFile({ path }: { path: GitPath }): boolean {
  return path === '.gitattributes' || path.endsWith('/.gitattributes');
}

/** Those of the paths that the tree's `.gitattributes` files give to Git LFS. */
export async function lfsPaths(dir: GitDir, tree: string, paths: GitPath[]): Promise<Set<GitPath>> {
  const filters = await filtersOf(dir, tree, paths);
  return new Set(paths.filter((path) => filters.get(path) === 'lfs'));
}

/** The `filter` attribute that the tree gives each path. */
export async function filtersOf(
  dir: GitDir,
  tree: string,
  paths: GitPath[],
): Promise<Map<GitPath, string | undefined>> {
  if (paths.length === 0 || !(await listTree(dir, tree)).some(isAttributesFile)) return new Map();
  const env = { GIT_INDEX_FILE: join(dir.path, `index-${randomUUID()}`) };
  try {
    await git(dir, ['read-tree', tree], { env });
    const input = Buffer.from(paths.map((path) => `${path}\0`).join(''), 'latin1');
    const answers = fieldsOf(
      await gitBytes(dir, ['check-attr', '--cached', '--stdin', '-z', 'filter'], { input, env }),
    );
    return new Map(paths.map((path, index) => [path, answers[index * 3 + 2]]));
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
