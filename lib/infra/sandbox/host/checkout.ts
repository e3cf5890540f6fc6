import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { disarm } from '../disarm.ts';
import { gitDirFiles } from '../git-dir.ts';
import type { Seed } from '../sandbox.ts';
import { placeFiles } from './files.ts';

/** Into an empty folder. `objects` is where commands will see the mirror's objects. */
export async function checkOut(folder: string, seed: Seed, objects: string): Promise<void> {
  const { mirror, commit, withUntracked, unmerged = [] } = seed;
  const gitDir = { path: join(folder, '.git'), searchPath: mirror.searchPath };
  const env = { GIT_WORK_TREE: folder };
  await placeFiles(folder, gitDirFiles('.git', { ...seed, base: undefined }, mirror.objects));
  await git(gitDir, ['read-tree', '--reset', '-u', withUntracked ?? commit], { env });
  if (withUntracked) await git(gitDir, ['read-tree', '--reset', commit], { env });
  if (unmerged.length > 0) {
    const entries = unmerged.map(({ mode, id, path }) => `0 ${id}\t${path}\0${mode} ${id} 2\t${path}\0`);
    const input = Buffer.from(entries.join(''), 'latin1');
    await git(gitDir, ['update-index', '-z', '--index-info'], { env, input });
  }
  await placeFiles(folder, gitDirFiles('.git', seed, objects));
}

/** Makes a used checkout safe to enter. Afterwards `git status` shows the agent's edits. */
export async function openToPeople(folder: string, { mirror, branch, commit }: Seed): Promise<void> {
  await disarm(folder);
  await placeFiles(folder, gitDirFiles('.git', { mirror, branch, commit }, mirror.objects));
  await git({ path: join(folder, '.git'), searchPath: mirror.searchPath }, ['read-tree', commit]);
}
