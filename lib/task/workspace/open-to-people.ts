import { join } from 'node:path';
import { git } from '../../infra/git/git.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { runSystemTool } from '../../util/processes.ts';
import { writePrivateGitDir } from './private-git-dir.ts';

/**
 * Makes a used workspace fit to enter. A shell's prompt or an editor would run git there, and so whatever the
 * agent has put in a `.git/config`. Afterwards `git status` shows the agent's edits.
 */
export async function openToPeople(
  folder: string,
  { mirror, branch, commit }: { mirror: Mirror; branch: string; commit: string },
): Promise<void> {
  await disarm(folder);
  const gitDir = { path: join(folder, '.git'), searchPath: mirror.searchPath };
  await writePrivateGitDir(gitDir.path, { branch, commit, objects: mirror.objects });
  await git(gitDir, ['read-tree', commit]);
}

/** Leaves no repository of the agent's in it. Git takes a folder with `HEAD` beside either of these for one too. */
export async function disarm(folder: string): Promise<void> {
  // None of these tools follows a link.
  if (process.getuid?.() === 0) await runSystemTool('chown', ['-R', '-P', '-h', '0:0', folder]);
  await runSystemTool('chmod', ['-R', 'u+rwX,ug-s', folder]);
  await runSystemTool('find', [folder, '-name', '.git', '-prune', '-exec', 'rm', '-rf', '{}', '+']);
  const isRepository = 'cd "$(dirname "$1")" && { test -e refs || test -e commondir; }';
  const heads = ['-name', 'HEAD', '!', '-type', 'd', '-exec', 'sh', '-c', isRepository, 'sh', '{}', ';'];
  await runSystemTool('find', [folder, ...heads, '-delete']);
}
