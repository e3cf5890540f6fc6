import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type GitDir, GitError, gitBytes } from './git.ts';
import { fieldsOf, type GitPath } from './paths.ts';

/** A file that conflicts is in the tree as `git merge` would leave it, with markers. */
export interface MergedTree {
  tree: string;
  conflicts: GitPath[];
}

export async function mergeTree(dir: GitDir, sides: string[], config: string[] = []): Promise<MergedTree> {
  const flags = ['--write-tree', '--allow-unrelated-histories', '--name-only', '--no-messages', '-z'];
  const args = [...config.flatMap((setting) => ['-c', setting]), 'merge-tree', ...flags, ...sides];
  const output = await gitBytes(dir, args).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1 && error.stdout.length > 0) return error.stdout;
    throw error;
  });
  const [tree = '', ...conflicts] = fieldsOf(output);
  return { tree, conflicts };
}

/**
 * What `git merge <theirs>` gives in a checkout of `ours`. Git writes each side's name into the markers, so `ours`
 * is named HEAD, in a git directory of its own. A resolution then still applies when the branch has moved.
 */
export async function mergeCommits(dir: GitDir, ours: string, theirs: string): Promise<MergedTree> {
  const path = await mkdtemp(join(dir.path, 'merge-'));
  try {
    await writeFile(join(path, 'commondir'), '..\n');
    await writeFile(join(path, 'HEAD'), `${ours}\n`);
    return await mergeTree({ path, searchPath: dir.searchPath }, ['HEAD', theirs]);
  } finally {
    await rm(path, { recursive: true, force: true });
  }
}
