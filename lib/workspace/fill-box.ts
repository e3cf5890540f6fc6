import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import { writePrivateGitDir } from './private-git-dir.ts';

/** Makes a box's folders, which must not exist yet, and checks a commit out. Runs no code of the repository's. */
export async function fillBox(
  sandbox: Sandbox,
  box: Box,
  { mirror, branch, commit }: { mirror: Mirror; branch: string; commit: string },
): Promise<void> {
  const gitDir = { path: join(box.workspace, '.git'), searchPath: mirror.searchPath };
  await mkdir(box.home, { recursive: true });
  await writePrivateGitDir(gitDir.path, { branch, commit, objects: box.objects });
  await git(gitDir, ['read-tree', '--reset', '-u', commit], { env: { GIT_WORK_TREE: box.workspace } });
  await writePrivateGitDir(gitDir.path, { branch, commit, objects: sandbox.locate(box).objects });
}
