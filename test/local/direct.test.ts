import { expect, test } from 'vitest';
import { ANSWER, result } from '../scenarios/support/conversation.ts';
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

test('a plan is followed by the same words, unless --fresh is given', async () => {
  const machine = await Machine.withRepository(stage);
  const plan = {
    ...{ workflow: 'default', reason: 'It fits.', approach: 'Only touch new.', steps: ['Touch.'] },
    ...{ files: [{ path: 'new', change: 'Add.' }], acceptance: ['It is there.'] },
  };
  const script = `if [ $LATHE_MODE = plan ]; then ${result({ plan })}; else grep -c 'Only touc[h] new' .lathe/brief.md || :; fi`;

  const planned = await machine.task(script, 'plan');
  const fresh = await machine.task(script, '--fresh');
  const following = await machine.run(
    /lathe task process .*/s.exec(planned.stdout)[0].replace(/^ {2}/gm, ''),
  );

  expect(fresh.stdout).toContain('The agent says:\n  0');
  expect(following.stdout).toContain('The agent says:\n  1');
  expect(following.stderr).toContain(
    `Following the plan of ${(await machine.archive(planned.stdout)).summary.run_id}`,
  );
});

test.each([
  { file: undefined, env: undefined, mode: 'process', script: 'touch new', kept: false },
  { file: undefined, env: undefined, mode: 'plan', script: 'echo A plan.', kept: true },
  { file: 'success', env: undefined, mode: 'plan', script: 'echo A plan.', kept: false },
  { file: 'success', env: undefined, mode: 'process', script: 'exit 1', kept: true },
  { file: 'never', env: undefined, mode: 'process', script: 'touch new', kept: true },
  { file: 'never', env: 'process_success', mode: 'process', script: 'touch new', kept: false },
])(
  'cleanup $file, overruled by $env, after $mode `$script`: kept is $kept',
  async ({ file, env, mode, script, kept }) => {
    const machine = await Machine.withRepository(stage);
    if (file)
      await machine.write({ 'lathe/.lathe/config.json': `\uFEFF{"task": {"cleanup": "${file}"}}\r\n` });

    const { stdout } = await machine.task(script, mode, { LATHE_TASK_CLEANUP: env });

    const { subject } = (await machine.archive(stdout)).summary;
    expect(await machine.sh('ls lathe-worktrees')).toBe(kept ? `task-${subject}` : '');
    expect(stdout.includes('\nWorkspace ')).toBe(kept);
  },
);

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

test('an agent is stopped at the time that its variable gives', async () => {
  const machine = await Machine.withRepository(stage);
  stage.model.script([{ hang: true }]);

  const { exitCode, stdout } = await machine.task('', '--runner codex-exec', {
    LATHE_CODEX_TIMEOUT_SECONDS: '1',
  });

  expect([exitCode, ...stdout.split('\n', 2)]).toEqual([
    1,
    'Stopped at a limit',
    'The agent was still running after 1 s.',
  ]);
});

test('LATHE_CODEX_MODEL and --model choose the model', async () => {
  const machine = await Machine.withRepository(stage);
  stage.model.script(Array(2).fill({ finish: { status: 'done', summary: 'Done.' } }));
  const env = { LATHE_AGENT_RUNNER: 'codex-exec', LATHE_CODEX_MODEL: 'from-variable' };

  await machine.sh('lathe task "Look around"', env);
  await machine.sh('lathe task --model from-flag "Look around"', env);

  expect(stage.model.requests.map(({ model }) => model)).toEqual(['from-variable', 'from-flag']);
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
