import { lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ignoreMissing } from '../../util/files.ts';

/** Writes into a checkout. What stands in the way is removed, so a tracked link is never followed. */
export async function placeFile(root: string, path: string, content: string | Buffer): Promise<void> {
  let folder = root;
  for (const name of path.split(sep).slice(0, -1)) {
    folder = join(folder, name);
    if ((await lstat(folder).catch(ignoreMissing))?.isDirectory()) continue;
    await rm(folder, { force: true });
    await mkdir(folder);
  }
  await rm(join(root, path), { recursive: true, force: true });
  await writeFile(join(root, path), content, { flag: 'wx' });
}
