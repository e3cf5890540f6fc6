import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();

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
