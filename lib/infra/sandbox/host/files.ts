import type { Stats } from 'node:fs';
import { lchown, lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ignoreMissing } from '../../../util/files.ts';
import type { GitPath } from '../../git/paths.ts';
import type { Files } from '../sandbox.ts';

/** What stands in the way is removed, so a link is never followed. All that is new goes to the user `owner`. */
export async function placeFiles(root: string, files: Files, owner?: number): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    const names = path.split('/');
    if (names.includes('..')) throw new Error(`The path ${path} leads out of the sandbox`);
    let folder = root;
    for (const name of names.slice(0, -1)) {
      folder = join(folder, name);
      if ((await lstat(folder).catch(ignoreMissing))?.isDirectory()) continue;
      await rm(folder, { force: true });
      await mkdir(folder);
      if (owner) await lchown(folder, owner, owner);
    }
    await rm(join(root, path), { recursive: true, force: true });
    await writeFile(join(root, path), content, { flag: 'wx' });
    if (owner) await lchown(join(root, path), owner, owner);
  }
}

export async function makeFolder(folder: string, owner?: number): Promise<void> {
  await mkdir(folder, { recursive: true });
  if (owner) await lchown(folder, owner, owner);
}

/** Nothing is opened. The paths may be an agent's, so one counts only if real folders lead to it from `root`. */
export async function sizesIn(root: string, paths: GitPath[]): Promise<Map<GitPath, number>> {
  const folders = new Map<string, Stats | undefined>();
  async function look(path: string): Promise<Stats | undefined> {
    if (path === '/' || basename(path) === '..') return undefined;
    const parent = dirname(path);
    if (parent !== '.' && !folders.has(parent)) folders.set(parent, await look(parent));
    if (parent !== '.' && !folders.get(parent)?.isDirectory()) return undefined;
    return lstat(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')])).catch(
      () => undefined,
    );
  }
  const sizes = new Map<GitPath, number>();
  for (const path of paths) {
    const found = await look(path);
    if (found?.isFile() || found?.isSymbolicLink()) sizes.set(path, found.size);
  }
  return sizes;
}
