import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isDamaged } from '../../lib/infra/git/damage.ts';
import { git, gitBytes, gitEnvironment } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { isAncestor, writeCommit } from '../../lib/infra/git/objects.ts';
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

test('a tree that the mirror has lost is written again after the first failure', async () => {
  const mirror = await Mirror.open(await repository(), { url: 'unused' });
  const write = () => editTree(mirror, undefined, [file('a.txt', 'a')]);
  const tree = await write();
  await rm(join(mirror.objects, tree.slice(0, 2), tree.slice(2)));

  await expect(writeCommit(mirror, { tree, message: 'Start' })).rejects.toThrow('git commit-tree failed');
  expect(await git(mirror, ['show', `${await write()}:a.txt`])).toBe('a');
});

test('a fetch finds a ref that was packed, and a commit that has arrived is no longer missed', async () => {
  const remote = await repository();
  const sha = await writeCommit(remote, { tree: await editTree(remote, undefined, []), message: 'Start' });
  await git(remote, ['update-ref', 'refs/heads/main', sha]);
  const mirror = await Mirror.open(await repository(), { url: remote.path });
  expect(await isAncestor(mirror, sha, sha)).toBe(false);

  expect(await mirror.fetch('refs/heads/main')).toBe(sha);
  await git(mirror, ['pack-refs', '--all']);
  expect(await mirror.fetch('refs/heads/main')).toBe(sha);
  expect(await isAncestor(mirror, sha, sha)).toBe(true);
});

test('a mirror has its settings once, however often it is opened', async () => {
  const dir = await repository();
  const opened = async () =>
    (await Mirror.open(dir, { url: 'unused' })) && readFile(join(dir.path, 'config'), 'utf8');
  expect(await opened()).toBe(await opened());
  expect(await git(dir, ['config', 'pack.useSparse'])).toBe('false');
  expect(await git(dir, ['config', 'core.sharedRepository'])).toBe('0644');
});

test('a git that is missing, or that leaves its input unread, gives a GitError', async () => {
  const dir = await repository();
  const missing = await git({ ...dir, searchPath: dir.path }, ['version']).catch((error) => error);
  expect([missing.message, missing.exitCode]).toEqual(['git version failed: git is not on PATH', undefined]);
  const unread = git(dir, ['index-pack', '--stdin'], { input: Buffer.alloc(5_000_000) });
  await expect(unread).rejects.toMatchObject({ name: 'GitError', exitCode: 128 });
});

/** A repository whose `git` is this script. */
async function withGit(script) {
  const dir = await repository();
  await writeFile(join(dir.path, 'git'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { ...dir, searchPath: `${dir.path}:${dir.searchPath}` };
}

const HANG = ': > "$GIT_DIR/started"; while [ -d "$GIT_DIR" ]; do sleep 0.1; done';

test.each([
  ['hangs', HANG],
  ['ignores SIGTERM', `trap '' TERM; ${HANG}`],
  ['has a child that keeps its output open', `(${HANG}) & wait`],
])('the deadline ends the wait for a git that %s', async (_, script) => {
  const dir = await withGit(script);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const failure = git(dir, ['gc']).catch((error) => error);
  await vi.waitUntil(() => existsSync(join(dir.path, 'started')), { timeout: 60_000 });

  vi.advanceTimersByTime(11 * 60_000);

  expect(await failure).toMatchObject({ message: 'git gc failed: it ran out of time', exitCode: undefined });
});

test('a git whose output has no end is stopped, and none of it is kept', async () => {
  const { message, stdout } = await git(await withGit('cat /dev/zero & wait'), ['show']).catch(
    (error) => error,
  );
  expect([message, stdout.length]).toEqual(['git show failed: its output is too large', 0]);
});
