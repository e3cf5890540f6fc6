import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { type GitDir, GitError, git } from '../../infra/git/git.ts';
import { readFiles, resolve } from '../../infra/git/objects.ts';
import { editTree, file } from '../../infra/git/trees.ts';
import { packagePath } from '../../util/package.ts';
import { type Fixture, invalidFixture } from './fixture.ts';

/** What a fixture's folder holds. All but the request are trees. */
export interface Contents {
  request: string;
  seed: string;
  /** The seed, with `feature.patch`. */
  head: string;
  hidden?: string;
}

export async function contentsOf(dir: GitDir, { name, tree }: Fixture): Promise<Contents> {
  const folder = tree ?? (await shippedTree(dir, name));
  const [seed, hidden] = [await resolve(dir, `${folder}:seed`), await resolve(dir, `${folder}:hidden`)];
  const [task, patch] = await readFiles(dir, [`${folder}:task.md`, `${folder}:feature.patch`]);
  if (!seed) throw invalidFixture(name, 'it has no seed/ folder');
  const request =
    task && isUtf8(task) && !task.includes(0) && normalise(new TextDecoder().decode(task)).trim();
  if (!request) throw invalidFixture(name, 'it needs a task.md, saved as UTF-8');
  return {
    request,
    seed,
    hidden,
    head: patch?.toString().trim() ? await patched(dir, seed, patch, name) : seed,
  };
}

async function shippedTree(dir: GitDir, name: string): Promise<string> {
  const folder = packagePath('fixtures', 'evals', name);
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const files = paths.map(async (path) => file(relative(folder, path), await readFile(path)));
  return editTree(dir, undefined, await Promise.all(files));
}

async function patched(dir: GitDir, tree: string, patch: Buffer, name: string): Promise<string> {
  const env = { GIT_INDEX_FILE: join(dir.path, `index-${randomUUID()}`) };
  try {
    await git(dir, ['read-tree', tree], { env });
    await git(dir, ['apply', '--cached'], { env, input: patch });
    return await git(dir, ['write-tree'], { env });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw invalidFixture(name, `feature.patch must be UTF-8, and apply to seed/ (${error.message})`);
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
