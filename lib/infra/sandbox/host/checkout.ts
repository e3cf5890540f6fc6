import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { disarm } from '../disarm.ts';
import { gitDirFiles } from '../git-dir.ts';
import type { Seed } from '../sandbox.ts';
import { placeFiles } from './files.ts';

/** Into an empty folder. `objects` is where commands will see the mirror's objects. */
export async function checkOut(folder: string, seed: Seed, objects: string): Promise<void> {
  const { mirror, branch, commit, withUntracked, history } = seed;
  const gitDir = { path: join(folder, '.git'), searchPath: mirror.searchPath };
  const env = { GIT_WORK_TREE: folder };
  async function updateIndex(flags: string[], fields: string[] = []): Promise<void> {
    const input = Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1');
    if (fields.length > 0) await git(gitDir, ['update-index', '-z', ...flags], { env, input });
  }
  await placeFiles(folder, gitDirFiles('.git', { mirror, branch, commit }, mirror.objects));
  await git(gitDir, ['read-tree', '--reset', '-u', withUntracked ?? commit], { env });
  if (withUntracked || history)
    await git(gitDir, ['read-tree', '--reset', history?.index ?? commit], { env });
  await updateIndex(['--skip-worktree', '--stdin'], history?.skipped);
  const stages = history?.merging?.stages ?? [];
  await updateIndex(
    ['--index-info'],
    [
      ...stages.map(({ id, path }) => `0 ${id}\t${path}`),
      ...stages.map(({ mode, id, stage, path }) => `${mode} ${id} ${stage}\t${path}`),
    ],
  );
  await placeFiles(folder, gitDirFiles('.git', seed, objects));
}

/** Makes a used checkout safe to enter. Afterwards `git status` shows the agent's edits. */
export async function openToPeople(folder: string, { mirror, branch, commit }: Seed): Promise<void> {
  await disarm(folder);
  await placeFiles(folder, gitDirFiles('.git', { mirror, branch, commit }, mirror.objects));
  await git({ path: join(folder, '.git'), searchPath: mirror.searchPath }, ['read-tree', commit]);
}
