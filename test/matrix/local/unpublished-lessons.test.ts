import { expect, test } from 'vitest';
import { learn } from '../../local/support/learning.ts';
import { Machine, simulators } from '../../local/support/machine.ts';
import { LESSON, proposal } from '../../scenarios/support/skills.ts';

const stage = simulators();
const LONG = 240_000;

test(
  'what is learned from an unpublished task is not proposed on a public origin',
  async () => {
    const { repository } = await stage.pullRequest({ repository: { private: false } });
    const machine = await Machine.withClone(stage, repository);
    await machine.sh(`git push -q '${repository.gitDir}' lathe`);
    await machine.task(`echo ${LESSON}`);

    const { stdout } = await learn(machine, [proposal('seed-first')]);

    expect(stdout).toContain('git -C lathe merge lathe-skill/seed-first');
    expect(await repository.git('log', '--all', '-p')).not.toContain(LESSON);
  },
  LONG,
);
