import { changedPaths, treesOfChanges } from '../../../infra/git/diff.ts';
import { git } from '../../../infra/git/git.ts';
import { mergeCommits } from '../../../infra/git/merge.ts';
import { isAncestor, treeOf } from '../../../infra/git/objects.ts';
import { collidesWith } from '../../../infra/git/paths.ts';
import { fetchSource } from '../prepare/prepare.ts';
import type { Draft } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { emptyWork } from './collect.ts';
import { judgePatch } from './patch.ts';

/** The reverse of one commit, which is then published like any agent's change. */
export async function undoWork(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { mirror } = ports;
  const { undoes, source } = task;
  await fetchSource(source, mirror);
  if (!undoes || !(await isAncestor(mirror, undoes, source.head.sha))) {
    return emptyWork(task, ports, { kind: 'already-applied' }, startedAt);
  }
  // Of a merge, only the agent's own edits. Without the base's, the branch would revert those once it is merged.
  const [parent = '', merged] = (await git(mirror, ['rev-parse', `${undoes}^@`])).split('\n');
  const { tree, conflicts } = merged
    ? await mergeCommits(mirror, parent, merged)
    : { tree: await treeOf(mirror, parent), conflicts: [] };
  const edits = await changedPaths(mirror, { before: await treeOf(mirror, undoes), after: tree });
  const isResolution = collidesWith(conflicts);
  const change = await treesOfChanges(
    mirror,
    edits.filter(({ path }) => !isResolution(path)),
  );
  const { fields, outcome, seenSecrets, diff = '' } = await judgePatch(task, ports, { change, dropped: [] });
  const { work } = await emptyWork(task, ports, outcome, startedAt);
  return { work: { ...work, ...fields, seenSecrets }, diff };
}
