import { lstat } from 'node:fs/promises';
import { ignoreMissing } from '../../../util/files.ts';
import { runSystemTool } from '../../../util/processes.ts';

/** Moves a folder that a command made, and leaves nothing in it that gives anyone a right. `owner` is whose it was. */
export async function takeTool(folder: string, to: string, owner?: number): Promise<boolean> {
  if (!(await lstat(folder).catch(ignoreMissing))?.isDirectory()) return false;
  // None of these follows a link that it meets.
  if (owner) await runSystemTool('chown', ['-R', '-P', '-h', '0:0', folder]);
  await runSystemTool('chmod', ['-R', 'u+w,go-w,a+rX,ug-s', folder]);
  await runSystemTool('find', [folder, '!', '-type', 'f', '!', '-type', 'd', '!', '-type', 'l', '-delete']);
  await runSystemTool('mv', [folder, to]);
  return true;
}
