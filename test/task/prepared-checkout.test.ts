import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { hasCommit, writeCommit } from '../../lib/infra/git/objects.ts';
import { editTree, file } from '../../lib/infra/git/trees.ts';
import { prepareCheckout } from '../../lib/task/pipeline/prepare/prepared-checkout.ts';
import { temporaryFolder } from '../sandbox/support.ts';

async function waitingTask(mode = 'process') {
  const path = await temporaryFolder();
  const mirror = await Mirror.open({ path, searchPath: process.env.PATH }, { url: path });
  const commitOf = async (text) =>
    writeCommit(mirror, { tree: await editTree(mirror, undefined, [file('a.txt', text)]), message: text });
  const trunk = { sha: await commitOf('one'), branch: 'main' };
  const source = { subject: 'pr-1', head: trunk, base: trunk, trunk, control: { branch: 'lathe' } };
  const task = { runId: '', runner: 'command', mode, source, policy: defaultPolicy('command') };
  const cached = await prepareCheckout(task, mirror);
  const approvedWith = (changes = {}, change = undefined) =>
    prepareCheckout(
      { ...structuredClone(task), runId: 'run_1', ...changes },
      mirror,
      change && { change, records: {} },
      cached,
    );
  return { task, mirror, cached, commitOf, approvedWith };
}

test('what was worked out while a request waited serves its run', async () => {
  const { cached, approvedWith } = await waitingTask();
  expect(await approvedWith()).toBe(cached);
});

test('it does not serve another head, mode, policy or workflow', async () => {
  const { task, cached, commitOf, approvedWith } = await waitingTask();
  const head = { sha: await commitOf('two'), branch: 'main' };
  const moved = await approvedWith({ source: { ...task.source, head } });
  expect(moved.prepared.startTree).not.toBe(cached.prepared.startTree);
  expect((await approvedWith({ mode: 'ask' })).method).toBeUndefined();
  const own = await approvedWith({ policy: { ...task.policy, setup: ['make'], verify: ['make test'] } });
  expect([own.commitSetups[0].installPlan.commands, own.method.checks.commands[0].run]).toEqual([
    ['make'],
    'make test',
  ]);
  expect((await approvedWith({ workflow: 'ci-failure' })).method.workflows).toMatchObject([
    { id: 'ci-failure' },
  ]);
});

test('it does not serve a run that goes on with earlier work', async () => {
  const { mirror, approvedWith } = await waitingTask();
  const [before, after] = [
    await editTree(mirror, undefined, []),
    await editTree(mirror, undefined, [file('b', 'b')]),
  ];
  expect((await approvedWith({}, { before, after })).prepared.holdsEarlierWork).toBe(true);
});

test("it does not serve the harness agent, whose boundary depends on its run's id", async () => {
  const { cached, approvedWith } = await waitingTask('harness');
  expect(await approvedWith()).not.toBe(cached);
});

test('it is made again if the mirror has lost its commit', async () => {
  const { mirror, cached, approvedWith } = await waitingTask();
  const { commit } = cached.prepared.checkout;
  await rm(join(mirror.objects, commit.slice(0, 2), commit.slice(2)));
  await approvedWith();
  expect(await hasCommit(mirror, commit)).toBe(true);
});
