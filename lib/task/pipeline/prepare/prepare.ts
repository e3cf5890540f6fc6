import type { TransferFilter } from '../../../domain/policy/transfer-filter.ts';
import { applyChange } from '../../../infra/git/apply.ts';
import { type Change, startingPoint } from '../../../infra/git/change.ts';
import { changedPaths, readableDiff, type TreePair, treesOfChanges } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { writeCommit } from '../../../infra/git/objects.ts';
import { collidesWith, pathText } from '../../../infra/git/paths.ts';
import { editTree, listTree, MODE } from '../../../infra/git/trees.ts';
import { forWorkspace } from '../../content/lfs-edits.ts';
import { intoWorkspace } from '../../instructions/edits.ts';
import { isFiltered } from '../../workspace/filtered-tree.ts';
import { historyOf, withoutFiltered } from '../../workspace/history.ts';
import { MODES } from '../modes.ts';
import type { Source } from '../task.ts';
import type { Prepared } from './prepared.ts';
import { openViews, type ViewedTask } from './views.ts';

export async function fetchSource({ head, base, trunk, control }: Source, mirror: Mirror): Promise<void> {
  await mirror.obtain(head.sha, head.ref);
  await mirror.obtain(base.sha, `refs/heads/${base.branch}`);
  await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
  if (control.sha) await mirror.obtain(control.sha, `refs/heads/${control.branch}`);
}

/**
 * Works out what the agent's workspace holds: the filtered head, the instructions, and any work to go on with.
 * `ignored` is a tree of the agent's files that git ignores.
 */
export async function prepare(
  task: ViewedTask,
  mirror: Mirror,
  { change, ignored }: { change?: Change; ignored?: string } = {},
): Promise<Prepared> {
  const { source } = task;
  const { head, base, trunk } = source;
  await fetchSource(source, mirror);
  const start = await startingPoint(mirror, head.sha, change?.merge);
  const { tree: whole, merged } = start;
  const { hides, kept, ...views } = await openViews(task, mirror, whole);
  const { startTree, boundary, placeOf } = views;
  const submodules = kept.filter(({ mode }) => mode === MODE.submodule).map(({ path }) => pathText(path));

  const message = "Set up Lathe's workspace\n\nNo part of the branch.";
  const resumed =
    change &&
    (await carryOver(
      mirror,
      await intoWorkspace(mirror, await forWorkspace(mirror, change, startTree), placeOf),
      startTree,
    ));
  const tree = resumed?.tree ?? startTree;
  const commit = await writeCommit(mirror, { tree, parent: head.sha, merges: merged, message });
  const settled = new Set(change?.merge?.conflicts);
  const unmerged = start.stages
    .filter((entry) => !settled.has(entry.path) && !isFiltered(boundary.filter, entry.path, entry))
    .map((entry) => ({ ...entry, path: placeOf(entry.path) ?? entry.path }));
  return {
    ...views,
    checkout: {
      ...{ mirror, branch: `lathe-task/${source.subject}`, commit, submodules },
      base: await withoutFiltered(mirror, commit, base, hides),
      trunk:
        MODES[task.mode].tree === 'code' ? await withoutFiltered(mirror, commit, trunk, hides) : undefined,
      history: await historyOf(mirror, { head: head.sha, merged, unmerged, whole, startTree, tree }),
      withUntracked: ignored && (await withFilesOf(mirror, tree, ignored, boundary.filter)),
    },
    merged,
    holdsEarlierWork: change?.before !== change?.after,
    conflictingEdits: resumed?.conflicting,
  };
}

/** Those of them that the tree has room for, and that an agent may be given. */
async function withFilesOf(
  mirror: Mirror,
  tree: string,
  more: string,
  hides: TransferFilter,
): Promise<string> {
  const isTaken = collidesWith((await listTree(mirror, tree)).map(({ path }) => path));
  const files = (await listTree(mirror, more)).filter(
    (file) => !isTaken(file.path) && !isFiltered(hides, file.path, file),
  );
  return editTree(mirror, tree, files);
}

/** As much of earlier work as still applies. The agent is shown the rest. */
async function carryOver(
  mirror: Mirror,
  work: TreePair,
  onto: string,
): Promise<{ tree: string; conflicting?: string }> {
  const whole = await applyChange(mirror, work, onto);
  if ('tree' in whole) return whole;
  const edits = await changedPaths(mirror, work);
  const conflicts = collidesWith(whole.conflicts);
  const editsThat = (doConflict: boolean): Promise<TreePair> =>
    treesOfChanges(
      mirror,
      edits.filter(({ path }) => conflicts(path) === doConflict),
    );
  const part = await applyChange(mirror, await editsThat(false), onto);
  if (!('tree' in part)) return { tree: onto, conflicting: await readableDiff(mirror, work) };
  return { tree: part.tree, conflicting: await readableDiff(mirror, await editsThat(true)) };
}
