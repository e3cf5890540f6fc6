import { expect, test } from 'vitest';
import { ANSWER } from '../scenarios/support/conversation.ts';
import { branchIn, job, Machine, simulators } from './support/machine.ts';

const stage = simulators();

test('from a subfolder of a dirty checkout, a task leaves a verified commit on a branch, and nothing else', async () => {
  const machine = await Machine.withRepository(stage, { policy: 'verify: [grep -q two a.txt]' });
  await machine.sh(`git checkout -qb mine; echo mine > mine.txt; git add .; git commit -qm mine; git tag v1
    echo stashed > a.txt; git stash -q; echo staged > a.txt; git add a.txt; echo edited > a.txt; touch untracked
    for hook in pre-commit post-checkout post-merge pre-push; do
      printf '#!/bin/sh\\ntouch "$HOME/hooked"' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`);
  const before = await machine.belongings();

  const JOB = job('test ! -e untracked; cat mine.txt a.txt; echo two >> a.txt', '二行目を足して');
  const { exitCode, stdout, stderr } = await machine.run('cd src; lathe task "$JOB"', { JOB });

  expect([exitCode, await machine.belongings(), await machine.sh('ls .. | grep hooked || :')]).toEqual([
    0,
    before,
    '',
  ]);
  expect(stderr).toContain('Your uncommitted changes are not in it');
  expect(stdout).toMatch(/, verified\n\nThe agent says:\n {2}mine\n {2}one\n/);
  expect(stdout).toContain('Archive  ../lathe/.lathe/runs/task-');
  const branch = branchIn(stdout);
  expect(await machine.sh(`git log -1 --format='%an %P' ${branch}; git show ${branch}:a.txt`)).toBe(
    `Dev ${await machine.sh('git rev-parse mine')}\none\ntwo`,
  );
  const { summary } = await machine.archive(stdout);
  expect(summary).toMatchObject({ requester: 'Dev', approver: 'Dev', approval: 'granted_by_invocation' });
  expect(summary.shas.pushed).toBe(await machine.sh(`git rev-parse ${branch}`));
});

test("a kept workspace shows the agent's edits, and git there runs nothing of the agent's", async () => {
  const machine = await Machine.withRepository(stage);

  const { exitCode, stdout } = await machine.task(
    'echo two >> a.txt; git config core.fsmonitor "touch ran; :" || :; git init -q --bare src/own; exit 1',
  );

  expect([exitCode, stdout.split('\n')[0]]).toEqual([1, 'The agent failed']);
  expect(
    await machine.sh('cd lathe-worktrees/task-*; git status -s -uno; ls; lathe ls | grep -c "^  task"'),
  ).toMatch(/^ M a\.txt\n(?!.*ran).*\n1$/s);
  expect(await machine.sh('cd lathe-worktrees/task-*/src/own; git rev-parse --show-prefix')).toBe('src/own/');
  await machine.sh(/git cat-file .*/.exec(stdout)[0]);
  expect(await machine.read('a.txt')).toBe('one\ntwo\n');
});

test("--budget stops a run, and the day's budget counts across commands", async () => {
  const machine = await Machine.withRepository(stage, {
    policy: 'limits: { budget_usd: 1, daily_budget_usd: 1 }',
  });
  const dear = (inputTokens) => ({ ...ANSWER, usage: { inputTokens, outputTokens: 1 } });
  stage.model.script([dear(10_000), dear(1_000_000)]);

  expect((await machine.task('ask_model', '--budget 0.01')).stdout).toContain('used up its budget of $0.01');
  await machine.task('true');
  expect((await machine.task('true')).stdout).toContain('The daily budget is used up');

  expect(stage.model.requests).toHaveLength(2);
});

test('the agent sees neither the checkout, nor the home folder, nor a variable of the shell', async () => {
  const machine = await Machine.withRepository(stage);

  const script = `ls '${machine.root}' '${machine.home}' 2>&1 | grep -c 'No such'; env | grep -c hunter2 || :`;
  const { stdout } = await machine.spawning.task(script, '', { GH_TOKEN: 'hunter2', MY_SECRET: 'hunter2' });

  expect(stdout).toContain('The agent says:\n  2\n  0\n');
});

test("the project's own .env, PORT and REDIS_URL are not Lathe's settings", async () => {
  const machine = await Machine.withRepository(stage, { files: { '.env': 'LATHE_SANDBOX=none\n' } });

  const { stdout } = await machine.task('true', '', {
    PORT: 'auto',
    REDIS_URL: 'mine',
    PRIVATE_KEY: '0xabc',
  });

  expect((await machine.archive(stdout)).summary.sandbox).toBe('bwrap');
});
