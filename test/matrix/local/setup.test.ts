import { expect, test } from 'vitest';
import { POLICY_PATH } from '../../../lib/domain/policy/policy-problem.ts';
import { job, Machine, simulators } from '../../local/support/machine.ts';
import { serveOutside } from '../../proxy/outside.ts';
import { proposing, RIGHT, RIGHT_FILE, UNDETECTED } from '../../scenarios/support/setup.ts';

const stage = simulators();

test('lathe setup works on the default branch, and leaves proven settings on a branch', async () => {
  const machine = await Machine.withRepository(stage, { files: UNDETECTED });
  await machine.sh('git switch -qc topic; git rm -q sum.sh; git commit -qm gone');
  const registry = await serveOutside((_, response) => response.end('package\n'));
  const env = { LATHE_PRIVATE_HOSTS: registry.host };
  const setup = (script) => machine.run('lathe setup "$JOB"', { ...env, JOB: job(script) });

  const hollow = await setup(proposing({ verify: ['true'] }));
  expect([hollow.exitCode, hollow.stdout]).toEqual([
    1,
    expect.stringMatching(/Nothing proposed[\s\S]*- "true"[\s\S]*no proof/),
  ]);

  const install = `curl -fso built http://${registry.host}/`;
  const held = await setup(proposing({ verify: RIGHT.verify }, { ...RIGHT, setup: [install] }));
  expect(held.stdout).toContain('not proven yet');
  const proven = await machine.run(/lathe publish \w[\w-]*/.exec(held.stdout)[0], env);
  const [, branch] = /git merge (\S+)/.exec(proven.stdout);
  expect([proven.exitCode, proven.stdout]).toEqual([0, expect.stringContaining('1 test ran')]);
  await machine.sh(`git switch -q trunk; git merge --ff-only ${branch}`);
  expect(await machine.read(POLICY_PATH)).toBe(RIGHT_FILE.replace('touch built', install));
});
