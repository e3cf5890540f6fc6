import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RISKY, stalling } from '../../local/support/jobs.ts';
import { branchIn, job, Machine, simulators } from '../../local/support/machine.ts';
import { CTRL_C } from '../../local/support/terminal.ts';
import { ANSWER } from '../../scenarios/support/conversation.ts';
import { processesNamed } from '../../scenarios/support/processes.ts';

const stage = simulators();

test('what was typed before the patch was shown does not approve it', async () => {
  const machine = await Machine.withRepository(stage);
  const terminal = machine.terminal('lathe task "$JOB"', { JOB: job(RISKY) });
  stage.model.script([{ ...ANSWER, before: async () => terminal.type('y\r') }]);

  await terminal.answers('Publish this patch? [y/N]', '\r');

  expect([await terminal.exitCode, (await machine.ls()).branches]).toEqual([3, []]);
});

test('Ctrl-C keeps the workspace, archives the work so far on origin, and leaves no process', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const head = await pr.pull.headSha();
  const { JOB, stalled } = stalling(stage, 'echo half >> feature.txt; sleep 6061 >/dev/null & :');
  const terminal = machine.terminal('lathe task pr 1 "$JOB"', { JOB });

  await stalled;
  expect(await machine.refusal('lathe task pr 1')).toMatch(/Another lathe command is working on pr-1/);
  expect(await machine.refusal('lathe discard pr-1')).toMatch(/Another lathe command is working on pr-1/);
  terminal.type(CTRL_C);

  expect([await terminal.exitCode, await pr.pull.headSha(), await processesNamed('sleep 6061')]).toEqual([
    130,
    head,
    [],
  ]);
  const { path, summary } = await machine.archive(terminal.text());
  expect(summary.outcome.kind).toBe('canceled');
  expect(String(await pr.repository.read('lathe', `${path}/patches/export.diff`))).toContain('+half');
  expect(await machine.read('lathe-worktrees/task-pr-1/feature.txt')).toBe('feature\nhalf\n');
});

test('after kill -9, saved work is published without the agent, and unsaved work is pointed to', async () => {
  const machine = await Machine.withRepository(stage, {
    policy: 'verify: ["test ! -e saved || sleep 1.6062"]',
  });
  // What 30 seconds would do to the locks.
  const kill = async (lathe) => {
    lathe.kill('SIGKILL');
    await lathe;
    await machine.sh('touch -d "1 hour ago" .git/lathe/locks/*.lock');
    return (await machine.ls()).waiting[0].run_id;
  };

  const verifying = machine.start('exec lathe task "$JOB"', { JOB: job('touch saved') });
  while ((await processesNamed('sleep 1.6062')).length === 0) await sleep(20);
  const output = await machine.sh(`lathe publish ${await kill(verifying)}`);
  expect([
    await machine.sh(`git ls-tree --name-only ${branchIn(output)} saved`),
    stage.model.requests.length,
  ]).toEqual(['saved', 1]);

  const { JOB, stalled } = stalling(stage, 'touch unsaved');
  const working = machine.start('exec lathe task "$JOB"', { JOB });
  await stalled;
  const [, folder] = /edits are in (.*)\. Copy/.exec(
    await machine.refusal(`lathe publish ${await kill(working)}`),
  );
  expect(await machine.sh(`ls '${folder}'`)).toContain('unsaved');
});
