import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { ignoreMissing } from '../../util/files.ts';
import type { Clone } from './clone.ts';

/** A worktree's `.git` file, and the folder in which its repository keeps it. Each names the other by path. */
interface Link {
  file: string;
  record: string;
}

/** The worktrees in the root that came along in a move or a copy, and still name the old place. */
export async function strayLinks(clone: Clone): Promise<Link[]> {
  const records = join(clone.gitDir.path, 'worktrees');
  const strays: Link[] = [];
  for (const id of (await readdir(records).catch(ignoreMissing)) ?? []) {
    const record = join(records, id);
    const oldFile = await lineIn(join(record, 'gitdir'));
    const file = join(clone.root, basename(dirname(oldFile)), '.git');
    const named = resolve(dirname(file), (await lineIn(file)).replace(/^gitdir: /, ''));
    if (named !== record && named.endsWith(`/worktrees/${id}`)) strays.push({ file, record });
  }
  return strays;
}

/** In a copy, `git worktree repair` would edit the original. */
export async function mendLinks(clone: Clone): Promise<void> {
  for (const { file, record } of await strayLinks(clone)) {
    await writeFile(join(record, 'gitdir'), `${file}\n`);
    await writeFile(file, `gitdir: ${record}\n`);
  }
}

async function lineIn(path: string): Promise<string> {
  return (await readFile(path, 'utf8').catch(() => '')).trimEnd();
}
