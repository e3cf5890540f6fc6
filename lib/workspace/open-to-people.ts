import { join } from 'node:path';
import { git } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import { runSystemTool } from '../sandbox/system.ts';
import { writePrivateGitDir } from './private-git-dir.ts';

/**
 * Makes a used workspace fit to enter. A shell's prompt or an editor would run git there, and so whatever the
 * agent has put in a `.git/config`. Afterwards `git status` shows the agent's edits.
 */
export async function openToPeople(
  folder: string,
  { mirror, branch, commit }: { mirror: Mirror; branch: string; commit: string },
): Promise<void> {
  // None of these tools follows a link.
  if (process.getuid?.() === 0) await runSystemTool('chown', ['-R', '-P', '-h', '0:0', folder]);
  await runSystemTool('chmod', ['-R', 'u+rwX,ug-s', folder]);
  await runSystemTool('find', [folder, '-name', '.git', '-prune', '-exec', 'rm', '-rf', '{}', '+']);
  const gitDir = { path: join(folder, '.git'), searchPath: mirror.searchPath };
  await writePrivateGitDir(gitDir.path, { branch, commit, objects: mirror.objects });
  await git(gitDir, ['read-tree', commit]);
}
