import { rmdir, stat } from 'node:fs/promises';
import { runSystemTool } from './processes.ts';

/** For `catch`: a file or process that is not there gives `undefined`; any other error is thrown again. */
export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR' || error.code === 'ESRCH') return undefined;
  throw error;
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(ignoreMissing))?.isDirectory() ?? false;
}

/** Deletes a folder, whatever a command left in it. One that is empty or missing costs no process. */
export async function removeFolder(folder: string): Promise<void> {
  const error = await rmdir(folder).catch((thrown: NodeJS.ErrnoException) => thrown);
  if (!error || error.code === 'ENOENT') return;
  try {
    // Unlike Node's own, this cannot be led astray by a folder that is swapped for a link meanwhile.
    await runSystemTool('rm', ['-rf', '--', folder]);
  } catch {
    // Only root can empty a folder that a command locked. `chmod -R` passes over the symlinks it meets.
    await runSystemTool('chmod', ['-R', '--', 'u+rwX', folder]);
    await runSystemTool('rm', ['-rf', '--', folder]);
  }
}
