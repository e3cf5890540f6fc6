import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();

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

test("a branch in the way of an issue's own is named before anything is spent", async () => {
  const { repository } = await stage.issue();
  await repository.git('branch', 'lathe-issue', 'main');
  const machine = await Machine.withClone(stage, repository);

  expect(await machine.refusal('lathe task issue 1')).toMatch(/beside the branch "lathe-issue"/);
  expect(stage.model.requests).toEqual([]);
});
