import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isDamaged } from '../../lib/infra/git/damage.ts';
import { git, gitBytes, gitEnvironment } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { editTree, file } from '../../lib/infra/git/trees.ts';
import { isFullDisk } from '../../lib/util/full-disk.ts';

async function repository() {
  const dir = { path: await mkdtemp(join(tmpdir(), 'lathe-git-')), searchPath: process.env.PATH };
  onTestFinished(() => rm(dir.path, { recursive: true }));
  await git(dir, ['init', '--quiet', '--bare']);
  return dir;
}

test.each(['pack-objects --stdout', 'hash-object --stdin'])(
  'a full disk is known in the words of git %s',
  async (command) => {
    const options = { env: gitEnvironment(await repository()), extendEnv: false, input: '' };
    const fault = await execa('sh', ['-c', `git ${command} > /dev/full`], options).catch((error) => error);
    expect(isFullDisk(fault)).toBe(true);
  },
);

test.each([
  ['error: unable to write file src/a.ts', true],
  ['error: unable to write file a:b.txt\nfatal: Could not reset the index', true],
  ['error: unable to write file objects/ab/cdef: Permission denied', false],
])('git says "%s" of a full disk: %s', (message, isOfOne) => {
  expect(isFullDisk(new Error(message))).toBe(isOfOne);
});

test('an examination that is killed finds no damage, and does not fail the run', async () => {
  const dir = await repository();
  await writeFile(join(dir.path, 'git'), '#!/bin/sh\nkill -9 $$\n', { mode: 0o755 });
  expect(await isDamaged({ ...dir, searchPath: dir.path })).toBe(false);
});

test('a commit that a fetch left without its files is fetched again', async () => {
  const [remote, dir] = [await repository(), await repository()];
  const tree = await editTree(remote, undefined, [file('a.txt', 'a')]);
  const sha = await writeCommit(remote, { tree, message: 'Start' });
  await git(remote, ['update-ref', 'refs/heads/main', sha]);
  const input = await gitBytes(remote, ['cat-file', 'commit', sha]);
  await git(dir, ['hash-object', '-t', 'commit', '-w', '--stdin'], { input });

  await (await Mirror.open(dir, { url: remote.path })).obtain(sha, 'refs/heads/main');

  expect(await git(dir, ['show', `${sha}:a.txt`])).toBe('a');
});
