import { patternsIn } from '../../../domain/policy/latheignore.ts';
import { type TransferFilter, transferFilter } from '../../../domain/policy/transfer-filter.ts';
import { applyChange } from '../../../infra/git/apply.ts';
import { type Change, startingPoint } from '../../../infra/git/change.ts';
import { changedPaths, readableDiff, type TreePair, treesOfChanges } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { readFiles, writeCommit } from '../../../infra/git/objects.ts';
import { collidesWith, pathText } from '../../../infra/git/paths.ts';
import { editTree, listTree, MODE } from '../../../infra/git/trees.ts';
import { MANIFEST } from '../../harness/defaults.ts';
import { harnessFiles, offeredSkills } from '../../harness/materialise.ts';
import { folderOf, isOwn, readLibrary } from '../../harness/skills.ts';
import { baseBranchFor } from '../../workspace/base-branch.ts';
import { filterTree, isFiltered } from '../../workspace/filtered-tree.ts';
import { hiddenFromHarnessAgent, isClosedToHarnessAgent } from '../improvement.ts';
import { MODES } from '../modes.ts';
import type { Source, Task } from '../task.ts';
import type { Prepared, View } from './prepared.ts';

const GUIDANCE_FILES = ['CLAUDE.md', 'AGENTS.md'];

export async function fetchSource({ head, base, control }: Source, mirror: Mirror): Promise<void> {
  await mirror.obtain(head.sha, head.ref);
  await mirror.obtain(base.sha, `refs/heads/${base.branch}`);
  if (control.sha) await mirror.obtain(control.sha, `refs/heads/${control.branch}`);
}

/**
 * Works out what the agent's workspace holds: the filtered head, the harness, and any work to go on with.
 * `ignored` is a tree of the agent's files that git ignores.
 */
export async function prepare(
  { source, mode, runId }: Pick<Task, 'source' | 'mode' | 'runId'>,
  mirror: Mirror,
  { change, ignored }: { change?: Change; ignored?: string } = {},
): Promise<Prepared> {
  const { head, base, control, globalSkills } = source;
  const isCode = MODES[mode].tree === 'code';
  await fetchSource(source, mirror);

  // From the base, since the pull request's author may not be trusted with either.
  const names = isCode ? ['.latheignore', ...GUIDANCE_FILES] : [];
  const [patterns, ...notes] = await readFiles(
    mirror,
    names.map((name) => `${base.sha}:${name}`),
  );
  const latheignore = patternsIn(patterns);
  const hides = isCode ? transferFilter(latheignore) : hiddenFromHarnessAgent();
  const learned = isCode ? [] : (await readLibrary(mirror, base.sha)).filter(isOwn).map(folderOf);
  const filter = isCode
    ? hides
    : (path: string): boolean => isClosedToHarnessAgent(path, runId, learned) || hides(path);

  const harness = await harnessFiles(mirror, control.sha, isCode ? 'task' : 'harness', globalSkills);
  const hasSkills = harness.some(({ path }) => path.endsWith(MANIFEST));
  async function viewOf(whole: string): Promise<View & { submodules: string[] }> {
    const { tree, kept, withheld } = await filterTree(mirror, whole, hides);
    return {
      startTree: await editTree(mirror, tree, harness),
      boundary: { filter, withheld },
      submodules: kept.filter(({ mode }) => mode === MODE.submodule).map(({ path }) => pathText(path)),
    };
  }
  const { tree: whole, conflicts, merged } = await startingPoint(mirror, head.sha, change?.merge);
  const { startTree, boundary, submodules } = await viewOf(whole);
  const message = "Set up Lathe's workspace\n\nNo part of the branch.";
  const resumed = change && (await carryOver(mirror, change, startTree));
  const tree = resumed?.tree ?? startTree;
  const commit = await writeCommit(mirror, { tree, parent: head.sha, merges: merged, message });
  const open = conflicts.filter((path) => !change?.merge?.conflicts.includes(path) && !hides(pathText(path)));
  return {
    checkout: {
      ...{ mirror, branch: `lathe-task/${source.subject}`, commit, submodules },
      base: await baseBranchFor(mirror, commit, base, hides),
      unmerged:
        open.length > 0 ? (await listTree(mirror, tree)).filter(({ path }) => open.includes(path)) : [],
      withUntracked: ignored && (await withFilesOf(mirror, tree, ignored, hides)),
    },
    startTree,
    boundary,
    merged,
    viewOf,
    latheignore,
    skills: hasSkills ? await offeredSkills(mirror, { project: control.sha, global: globalSkills }) : [],
    holdsEarlierWork: resumed !== undefined,
    conflictingEdits: resumed?.conflicting,
    guidance: new Map(
      GUIDANCE_FILES.flatMap((name, i) =>
        notes[i] ? [[name, new TextDecoder().decode(notes[i])] as const] : [],
      ),
    ),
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
