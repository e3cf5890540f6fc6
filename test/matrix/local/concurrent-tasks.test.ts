import { expect, test } from 'vitest';
import { branchIn, Machine, simulators } from '../../local/support/machine.ts';
import { ANSWER, latch } from '../../scenarios/support/conversation.ts';

const stage = simulators();

test('two tasks run at once, even with the same words, and both are archived', async () => {
  const machine = await Machine.withRepository(stage);
  const both = latch();
  stage.model.script([
    { ...ANSWER, before: () => both.opened },
    { ...ANSWER, before: async () => both.open() },
  ]);

  const outputs = (await Promise.all([1, 2].map(() => machine.spawning.task('touch new')))).map(
    ({ stdout }) => stdout,
  );

  const { runs, branches, waiting } = await machine.ls();
  expect(branches).toEqual(outputs.map(branchIn).sort());
  expect([new Set(branches).size, runs.map(({ outcome }) => outcome), waiting]).toEqual([
    2,
    ['pushed', 'pushed'],
    [],
  ]);
  expect(await machine.sh('git -C lathe status -s; ls lathe/.lathe/runs | grep -c task-')).toBe('2');
});
