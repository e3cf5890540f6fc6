import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';
import { result } from '../../scenarios/support/conversation.ts';

const stage = simulators();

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
