import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { editTree, file } from '../../lib/infra/git/trees.ts';

/** A bare repository for one test file, and a way to write trees in it. */
export async function scratchRepository() {
  const dir = { path: await mkdtemp(join(tmpdir(), 'lathe-harness-')), searchPath: process.env.PATH };
  afterAll(() => rm(dir.path, { recursive: true }));
  await git(dir, ['init', '--quiet', '--bare', '--template=']);
  const treeOf = (files, base) =>
    editTree(
      dir,
      base,
      Object.entries(files).map(([path, content]) => file(path, content)),
    );
  return { dir, treeOf };
}
