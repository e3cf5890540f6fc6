import { expect, test } from 'vitest';
import { job, Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();
const fresh = (options = {}) => Machine.withRepository(stage, { ...options, init: false });

test('init makes a deleted lathe/ again, and tasks work without it meanwhile', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.sh('rm -rf lathe lathe-worktrees');

  const { path } = await machine.archive((await machine.task('touch new')).stdout);
  await machine.sh('lathe init');

  expect(JSON.parse(await machine.read(`lathe/${path}/summary.json`)).outcome.kind).toBe('pushed');
});

test.each(['mv', 'cp -a'])(
  'after %s, a task asks for init, which leaves the old place alone',
  async (verb) => {
    const machine = await Machine.empty(stage);
    await machine.sh(`mkdir old; cd old; lathe init; cd ..; ${verb} old new`);
    const old = () => machine.sh('cat old/lathe/.git old/.git/worktrees/*/gitdir || true');
    const before = await old();

    expect(await machine.refusal('cd new; lathe task "Do it"')).toMatch(/moved or copied. Run `lathe init`/);
    if (verb === 'mv') expect(await machine.refusal('cd new/main; lathe ls')).toMatch(/lost its repository/);
    await machine.sh('cd new; lathe init');

    const output = await machine.sh('cd new/main; lathe task "$JOB"', { JOB: job('touch new') });
    expect(output).toMatch(/^Committed /);
    expect(await machine.sh('ls new/lathe/.lathe/runs')).toMatch(/^task-/m);
    expect(await old()).toBe(before);
  },
);

test('with a separate git directory, the root is found from inside lathe/ too', async () => {
  const machine = await fresh();
  await machine.sh('mkdir ../store; git init -q --separate-git-dir ../store/project.git; lathe init');

  expect(await machine.sh('cd lathe; lathe ls --json')).toBe(await machine.sh('lathe ls --json'));
});
