import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';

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

test("the project's pre-push hook does not judge an archive, and a task can start in its own old workspace", async () => {
  const { repository } = await stage.pullRequest();
  const machine = await Machine.withClone(stage, repository);
  await machine.sh('mkdir -p .git/hooks; echo exit 1 > .git/hooks/pre-push; chmod +x .git/hooks/pre-push');

  expect((await machine.task('touch one', 'pr 1', { LATHE_TASK_CLEANUP: 'never' })).stdout).toContain(
    'and on origin',
  );
  expect(await machine.sh('cd lathe-worktrees/task-pr-1; lathe task pr 1 "Do nothing"')).toMatch(
    /^Nothing changed/,
  );
});

test('a held patch is not pushed to a pull request that has been closed', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  await machine.task('echo "* @me" > CODEOWNERS', 'pr 1');
  await pr.pull.close('writer');

  const { exitCode, stdout } = await machine.run('lathe publish pr-1');

  expect([exitCode, await pr.text('CODEOWNERS')]).toEqual([4, undefined]);
  expect(stdout).toMatch(/the pull request was closed.*git apply/s);
});
