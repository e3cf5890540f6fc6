import { changedPaths, treesOfChanges } from '../git/diff.ts';
import { isAncestor, treeOf } from '../git/objects.ts';
import { type Draft, emptyWork } from './collect.ts';
import { judgePatch } from './patch.ts';
import { fetchSource } from './prepare.ts';
import type { Task, TaskPorts } from './task.ts';

/** The reverse of one commit, which is then published like any agent's change. */
export async function undoWork(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { mirror } = ports;
  const { undoes, source } = task;
  await fetchSource(source, mirror);
  if (!undoes || !(await isAncestor(mirror, undoes, source.head.sha))) {
    return emptyWork(task, ports, { kind: 'already-applied' }, startedAt);
  }
  const reverse = { before: await treeOf(mirror, undoes), after: await treeOf(mirror, `${undoes}^`) };
  const change = await treesOfChanges(mirror, await changedPaths(mirror, reverse));
  const { fields, outcome, diff = '' } = await judgePatch(task, ports, { change, dropped: [] });
  const { work } = await emptyWork(task, ports, outcome, startedAt);
  return { work: { ...work, ...fields }, diff };
}
