import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';
import { ANSWER, shell } from '../../scenarios/support/conversation.ts';
import { ownStage } from '../../scenarios/support/stage.ts';

const stage = simulators();

async function atPullRequest(options = {}) {
  const pr = await stage.pullRequest(options);
  return { pr, machine: await Machine.withClone(stage, pr.repository) };
}

test('a token that may only read hands the patch over, and the archive waits for the next push', async () => {
  const { pr, machine } = await atPullRequest();

  const { exitCode, stderr } = await machine.task('touch new', 'pr 1', {
    GH_TOKEN: pr.repository.tokenOf('reader'),
  });

  expect([exitCode, await pr.repository.head('lathe')]).toEqual([4, undefined]);
  expect(stderr).toContain('warning: The branch lathe is not pushed to origin.');
  await machine.task('true', 'pr 1');
  expect(await pr.repository.head('lathe')).toBe(await machine.sh('git rev-parse lathe'));
  expect((await machine.ls()).runs).toHaveLength(2);
});

test("local and server runs share one control branch, and the server's plan is followed locally", async () => {
  const served = await ownStage();
  await served.serve();
  const pr = await served.pullRequest();
  // Before origin has the branch, so that the two begin apart.
  const machine = await Machine.withClone(served, pr.repository);
  await pr.carryOut(shell('echo Begin with the second line.', '', 'plan'));

  served.model.script([{ ...ANSWER, expect: ['Begin with the second line.'] }]);
  expect((await machine.task('touch local', 'pr 1')).exitCode).toBe(0);
  await served.idle();
  await pr.run('touch served');
  await machine.sh('lathe init');

  expect((await machine.ls()).runs.map(({ mode, outcome }) => `${mode} ${outcome}`)).toEqual([
    ...['process pushed', 'process pushed', 'plan planned'],
  ]);
  expect(await pr.repository.head('lathe')).toBe(await machine.sh('git rev-parse lathe'));
  expect([await pr.text('local'), await pr.text('served')]).toEqual(['', '']);
});

test('two clones that archive at once lose neither run, nor a committed edit of the harness', async () => {
  const { pr, machine } = await atPullRequest();
  const other = await Machine.withClone(stage, pr.repository);
  const notes = '.lathe/harness/task/instructions.md';
  await other.sh(`cd lathe; echo Be brief. >> ${notes}; git commit -qam brief`);

  const ended = await Promise.all([machine.task('touch one'), other.task('touch two')]);

  expect(ended.map(({ stdout }) => stdout.includes(', and on origin'))).toEqual([true, true]);
  const shared = await pr.repository.git('ls-tree', '-r', '--name-only', 'lathe');
  expect(shared.match(/summary\.json/g)).toHaveLength(2);
  expect(String(await pr.repository.read('lathe', notes))).toContain('Be brief.');
  expect(
    JSON.stringify(JSON.parse(await pr.repository.read('lathe', '.lathe/runs/index.json'))).match(
      /run_[\w-]{16}/g,
    ),
  ).toHaveLength(2);
});
