import { expect, test } from 'vitest';
import { ASKS, RISKY, stalling } from '../../local/support/jobs.ts';
import { Machine, simulators } from '../../local/support/machine.ts';
import { ANSWER } from '../../scenarios/support/conversation.ts';

const stage = simulators();

const AGE_THE_LOCKS = 'touch -d "40 seconds ago" .git/lathe/locks/*.lock ~/.local/share/lathe/local/*.lock';

async function kill(machine, command) {
  command.kill('SIGKILL');
  await command;
  await machine.sh(AGE_THE_LOCKS);
}

test('Ctrl-C just after an approval leaves the patch in the archive', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  await machine.task(RISKY, 'pr 1');
  // The segment has begun once it asks who the user is for the second time.
  await machine.program(
    'git',
    `case "$*" in *GIT_AUTHOR_IDENT) printf . >> ~/asked; test $(cat ~/asked) = .. && kill -INT $PPID;; esac; exec /usr/bin/git "$@"`,
  );

  const { exitCode, stdout } = await machine.spawning.run('lathe publish pr-1');

  expect([exitCode, await pr.text('CODEOWNERS')]).toEqual([130, undefined]);
  expect(await (await machine.archive(stdout)).read('patches/export.diff')).toContain('+* @me');
});

test('a suspended task keeps its subject and its cache, and a killed one its unsaved edits', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const { JOB, stalled } = stalling(stage, 'touch unsaved');
  const first = machine.start('exec lathe task pr 1 "$JOB"', { JOB });
  await stalled;
  first.kill('SIGSTOP');
  await machine.sh(AGE_THE_LOCKS);

  expect(await machine.refusal('lathe task pr 1')).toMatch(/Another lathe command is working on pr-1/);
  expect(await machine.sh('ls -d ~/.local/share/lathe/local/2')).toMatch(/2$/);

  first.kill('SIGKILL');
  await first;
  expect(await machine.refusal('lathe task pr 1')).toMatch(
    /killed before its work was saved. Any edits are in/,
  );
  expect(await machine.sh('ls -A lathe-worktrees/task-pr-1')).toMatch(/^(?!.*\.git\b).*unsaved/s);
});

test('going on with one run does not delete the unsaved edits of another that was killed', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const publish = /lathe publish [\w-]+/.exec((await machine.task(RISKY, 'pr 1')).stdout)[0];
  const { JOB, stalled } = stalling(stage, 'touch unsaved');
  const second = machine.start('exec lathe task pr 1 "$JOB"', { JOB });
  await stalled;
  await kill(machine, second);

  expect(await machine.refusal(publish)).toMatch(/killed before its work was saved/);
  expect(await machine.sh('ls lathe-worktrees/task-pr-1')).toContain('unsaved');

  // Once that folder is gone, the next one is not taken for the killed run's.
  await machine.sh('rm -r lathe-worktrees/task-pr-1');
  stage.model.script([ANSWER]);
  await machine.task(RISKY, 'pr 1');
  await machine.sh(publish);
  expect(await pr.text('CODEOWNERS')).toBe('* @me\n');
});

test('a run that is killed after an answer keeps its edits, and starts again once they are put away', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  await machine.task(ASKS.replace('echo blue >> a.txt', 'echo blue >> a.txt; ask_model'), 'pr 1');
  const [{ run_id }] = (await machine.ls()).waiting;
  const { stalled } = stalling(stage, '');
  const answering = machine.start(`exec lathe answer ${run_id} 青`);
  await stalled;
  await kill(machine, answering);

  for (const command of ['lathe task pr 1', `lathe publish ${run_id}`])
    expect(await machine.refusal(command)).toMatch(/killed while it worked on your answer/);
  expect(await machine.sh('cat lathe-worktrees/task-pr-1/a.txt')).toMatch(/half\nblue$/);

  stage.model.script([ANSWER, ANSWER]);
  await machine.sh(`rm -r lathe-worktrees/task-pr-1; lathe publish ${run_id}`);
  expect(await pr.text('a.txt')).toMatch(/half\nblue\n$/);
});

test.each(['SIGTERM', 'SIGHUP'])(
  '%s archives too, though nobody reads the output any more',
  async (signal) => {
    const machine = await Machine.withRepository(stage);
    const { JOB, stalled } = stalling(stage, 'touch half');
    const lathe = machine.start('exec lathe task "$JOB"', { JOB });

    await stalled;
    for (const stream of [lathe.stdout, lathe.stderr]) stream.destroy();
    lathe.kill(signal);

    expect((await lathe).exitCode).toBe(130);
    expect(await machine.ls()).toMatchObject({ waiting: [], runs: [{ outcome: 'canceled' }] });
  },
);
