import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const filesOn = (repository) => repository.git('ls-tree', '-r', '--name-only', 'lathe');

test('a run that was purged from origin is not pushed back, also after the user has fetched', async () => {
  const { repository } = await stage.pullRequest();
  const machine = await Machine.withClone(stage, repository);
  await machine.task('touch one');
  const good = await repository.head('lathe');
  await machine.task('touch oops');
  await repository.git('update-ref', 'refs/heads/lathe', good);
  await machine.sh(`git update-ref refs/remotes/origin/lathe ${good}`);

  const { stderr } = await machine.task('touch three');

  expect(await repository.head('lathe')).toBe(good);
  await machine.sh(/`(git -C lathe reset .*?)`/.exec(stderr)[1]);
  expect((await machine.task('touch four')).stdout).toContain(', and on origin');
  expect(await filesOn(repository)).not.toContain('oops');
});

test('runs from before there was a remote wait for a push by hand', async () => {
  const { repository } = await stage.pullRequest();
  const machine = await Machine.withClone(stage, repository, { init: false });
  await machine.sh('git remote rename origin later; lathe init');
  await machine.task('touch draft');
  await machine.sh('git remote rename later origin');

  expect((await machine.task('touch two')).stderr).toMatch(
    /before there was a remote .*`git push origin lathe`/,
  );
  expect(await repository.head('lathe')).toBeUndefined();

  await machine.sh(`git push -q '${repository.gitDir}' lathe`);
  expect((await machine.task('touch three')).stdout).toContain(', and on origin');
});

test('a public origin gets the record of what was pushed to it, and other work when the user says so', async () => {
  const { repository } = await stage.pullRequest({ repository: { private: false } });
  const machine = await Machine.withClone(stage, repository);
  const everything = () => repository.git('log', '--all', '-p');
  expect((await machine.task('touch one', 'pr 1')).stdout).toContain(', and on origin');

  const { stdout, stderr } = await machine.task('echo embargoed > fix');
  expect(stdout).not.toContain('on origin');
  // It is still in the history that a later push would send.
  await machine.sh('cd lathe; git rm -qr --sparse .lathe/runs/task-*; git commit -qm Forget');
  await machine.task('touch two', 'pr 1');
  expect(await everything()).not.toContain('embargoed');

  expect(stderr).toContain('`git push origin lathe`');
  await machine.sh(`git push -q '${repository.gitDir}' lathe`);
  const shared = await repository.head('lathe');
  await machine.task('echo An idea', 'plan pr 1');
  expect(await repository.head('lathe')).toBe(shared);
});

test('a private origin does not count if a push goes elsewhere', async () => {
  const { repository } = await stage.pullRequest();
  const open = (await stage.pullRequest({ repository: { private: false } })).repository;
  const machine = await Machine.withClone(stage, repository);
  await machine.sh(`git remote set-url --push origin '${open.cloneUrl}'`);

  expect((await machine.task('touch one', 'pr 1')).stderr).toContain('stays on this machine');
  expect(await open.head('lathe')).toBeUndefined();
});

test("a branch in the way of an issue's own is named before anything is spent", async () => {
  const { repository } = await stage.issue();
  await repository.git('branch', 'lathe-issue', 'main');
  const machine = await Machine.withClone(stage, repository);

  expect(await machine.refusal('lathe task issue 1')).toMatch(/beside the branch "lathe-issue"/);
  expect(stage.model.requests).toEqual([]);
});
