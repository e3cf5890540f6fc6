import { runSystemTool } from '../../util/processes.ts';

/**
 * Leaves no repository of the agent's in a checkout on this machine. A shell's prompt or an editor would run git
 * there, and so whatever the agent has put in a `.git/config`.
 */
export async function disarm(folder: string): Promise<void> {
  // None of these tools follows a link.
  if (process.getuid?.() === 0) await runSystemTool('chown', ['-R', '-P', '-h', '0:0', folder]);
  await runSystemTool('chmod', ['-R', 'u+rwX,ug-s', folder]);
  await runSystemTool('find', [folder, '-name', '.git', '-prune', '-exec', 'rm', '-rf', '{}', '+']);
  // Git also takes a folder with `HEAD` beside either of these for one.
  const isRepository = 'cd "$(dirname "$1")" && { test -e refs || test -e commondir; }';
  const heads = ['-name', 'HEAD', '!', '-type', 'd', '-exec', 'sh', '-c', isRepository, 'sh', '{}', ';'];
  await runSystemTool('find', [folder, ...heads, '-delete']);
}
