import { expect, test } from 'vitest';
import { ASKS, RISKY } from './support/jobs.ts';
import { branchIn, job, Machine, simulators } from './support/machine.ts';
import { CTRL_C } from './support/terminal.ts';

const stage = simulators();

test('in a pipe a risky patch is shown and held, and `lathe publish` pushes it with no new agent', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);

  const held = await machine.task(RISKY, 'pr 1');

  expect([held.exitCode, await pr.text('CODEOWNERS')]).toEqual([3, undefined]);
  expect(held.stdout).toMatch(/protected path:\n {2}CODEOWNERS\n.*^\+\* @me$/ms);
  expect((await machine.archive(held.stdout)).files).not.toContain('patches/export.diff');
  expect((await machine.ls()).waiting).toMatchObject([{ subject: 'pr-1', state: 'held' }]);
  await pr.pull.push('writer', { 'other.txt': 'meanwhile\n' });

  const output = await machine.sh(/lathe publish [\w-]+/.exec(held.stdout)[0]);

  expect([await pr.text('CODEOWNERS'), await pr.text('other.txt')]).toEqual(['* @me\n', 'meanwhile\n']);
  expect((await machine.archive(output)).summary).toMatchObject({
    outcome: { kind: 'pushed' },
    patch_approver: 'Dev',
  });
  expect([stage.model.requests.length, (await machine.ls()).waiting]).toEqual([1, []]);
  expect(await pr.repository.head('lathe')).toBe(await machine.sh('git rev-parse lathe'));
  expect(await machine.refusal('lathe publish pr-1')).toMatch(/No run named pr-1 is waiting/);
});

test('on a terminal the gate shows the patch and asks: only yes publishes', async () => {
  const machine = await Machine.withRepository(stage);
  async function decide(line, keys) {
    const terminal = machine.terminal(line, { JOB: job(RISKY) });
    await terminal.sees('+* @me');
    await terminal.answers('Publish this patch? [y/N]', keys);
    return [await terminal.exitCode, (await machine.ls()).branches.length];
  }

  expect(await decide('lathe task "$JOB"', '\r')).toEqual([3, 0]);
  const [{ run_id }] = (await machine.ls()).waiting;
  expect(await decide(`lathe publish ${run_id}`, CTRL_C)).toEqual([3, 0]);
  expect(await decide(`lathe publish ${run_id}`, 'ｙ\r')).toEqual([0, 1]);
  expect(await decide('lathe task "$JOB"', 'yes\r')).toEqual([0, 2]);
});

test('a patch that fails verification is held with the output, and can be discarded', async () => {
  const machine = await Machine.withRepository(stage, {
    policy: 'verify: ["! grep two a.txt"]\nlimits: { repair_rounds: 0 }',
  });

  const { exitCode, stdout } = await machine.task('echo two >> a.txt');

  expect([exitCode, stdout]).toEqual([
    3,
    expect.stringMatching(/Verification failed: `! grep two a\.txt` .*\n {2}two/),
  ]);
  const [{ subject }] = (await machine.ls()).waiting;
  expect(await machine.refusal(`lathe answer ${subject} yes`)).toMatch(/has asked nothing/);
  await machine.sh(`lathe discard ${subject}`);
  expect(await machine.ls()).toMatchObject({ waiting: [], branches: [] });
});

test('a secret reaches no branch, archive or screen', async () => {
  const machine = await Machine.withRepository(stage);
  const tail = 'Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0Xc1';

  const { exitCode, all } = await machine.task(`printf 'gh%s_%s' p $(echo ${tail} | rev) > token.txt`);

  const secret = `ghp_${[...tail].reverse().join('')}`;
  expect([exitCode, all.includes(secret), (await machine.ls()).branches]).toEqual([3, false, []]);
  expect(all).toContain('It adds what looks like a secret');
  expect(await machine.sh(`git log --all --oneline -S${secret}`)).toBe('');
});

test('a question waits for `lathe answer`, and the work goes on from where it was', async () => {
  const machine = await Machine.withRepository(stage);

  const asked = await machine.task(ASKS);
  expect([asked.exitCode, asked.stdout]).toEqual([
    3,
    expect.stringContaining('  Which colour?\n  - red\n  - blue'),
  ]);
  const [{ run_id }] = (await machine.ls()).waiting;
  expect(await machine.refusal(`lathe publish ${run_id}`)).toMatch(/waits for an answer/);
  const output = await machine.sh(`lathe answer ${run_id} 青 please`);
  expect(await machine.sh(`git show ${branchIn(output)}:a.txt`)).toBe('one\nhalf\nblue');

  const terminal = machine.terminal('lathe task "$JOB"', { JOB: job(ASKS) });
  await terminal.answers('Your answer', '青\r');
  expect([await terminal.exitCode, (await machine.ls()).branches.length]).toEqual([0, 2]);
});
