import { expect, test } from 'vitest';
import { localTask } from './local-task.ts';

test('the pipeline runs on a local repository, with no Redis and no GitHub', async () => {
  const { sh, runOnNewMachine } = await localTask();
  const report = await runOnNewMachine();
  expect(report).toMatchObject({
    outcome: { kind: 'pushed', commit: await sh('git rev-parse work') },
    agentSummary: 'Noted.',
  });
  expect(await sh('git show work:notes.txt')).toMatch(/^start\n\d+$/);
  expect(JSON.parse(await sh('git show lathe:.lathe/runs/pr-1/run_local/summary.json')).outcome.kind).toBe(
    'pushed',
  );
  expect(await sh('git status --short --branch')).toBe('## main');
});

test('after a death before each step is saved, other machines finish with the same work', async () => {
  const { sh, agentRuns, runOnNewMachine } = await localTask({ policy: { verify: ['test -s notes.txt'] } });
  for (const diesAt of [/^{"verification"/, /^{"push"/, /^{"push".*answer/, /^{"ending"/, /^{"archival"/])
    await expect(runOnNewMachine(diesAt)).rejects.toThrow('died');
  expect(await runOnNewMachine()).toMatchObject({
    outcome: { kind: 'pushed' },
    verification: { status: 'passed' },
    archival: { commit: await sh('git rev-parse lathe') },
  });
  expect([
    agentRuns.length,
    await sh('git rev-list --count main..work'),
    await sh('git rev-list --count lathe'),
  ]).toEqual([1, '1', '2']);
});
