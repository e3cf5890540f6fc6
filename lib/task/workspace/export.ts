import type { DroppedEdit } from '../../domain/outcome/report.ts';
import type { TransferFilter } from '../../domain/policy/transfer-filter.ts';
import {
  hasContent,
  type SizedChange,
  sizedChanges,
  type TreePair,
  treesOfChanges,
} from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { collidesWith, type GitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, listTree, type TreeEntry } from '../../infra/git/trees.ts';
import { conflictedPointers } from '../content/lfs-edits.ts';
import { unencrypted } from './encrypted.ts';
import { isFiltered } from './filtered-tree.ts';
import { namesOfIgnored } from './ignored.ts';
import { movesOutOf } from './moves.ts';
import type { Snapshot } from './snapshot.ts';

/** Old and new versions together. The work goes through Redis, and GitHub takes no larger file. */
const MAX_KEPT_BYTES = 100 * 1024 * 1024;

export interface Export {
  /** Trees of the touched paths alone, so the change can travel without the repository. */
  change: TreePair;
  /** The same with the dropped edits, as far as they fit. */
  everyEdit: TreePair;
  dropped: DroppedEdit[];
  /** The files that stay with the run, though they are no part of the change. */
  leftOut: { dropped: TreeEntry[]; ignored: TreeEntry[] };
}

export interface Boundary {
  filter: TransferFilter;
  /** What the head has and the agent never saw. */
  withheld: TreeEntry[];
}

type Reasons = Map<SizedChange, DroppedEdit['because']>;

/** The part of the agent's edits that may reach the user's branch. `before` is the tree that it started with. */
export async function exportChange(
  dir: GitDir,
  { before, snapshot }: { before: string; snapshot: Snapshot },
  boundary: Boundary,
): Promise<Export> {
  const { tree, ignored, inSubmodules } = snapshot;
  const around = { ignored: ignored.paths, tracked: () => listTree(dir, tree) };
  const seen = await sizedChanges(dir, { before, after: tree });
  const moved = (await movesOutOf(dir, seen, { ...around, candidates: ignored.taken })).map(({ to }) => to);
  const after = moved.length > 0 ? await editTree(dir, tree, moved) : tree;
  const edits = moved.length > 0 ? await sizedChanges(dir, { before, after }) : seen;

  const reasons = await reasonsToDrop(dir, after, edits, boundary);
  const remaining = (): SizedChange[] => edits.filter((edit) => !reasons.has(edit));
  const merged = [snapshot.reachedBase ?? [], snapshot.reachedTrunk ?? []].flat();
  for (const edit of await unencrypted(dir, remaining(), { before, after, merged, ...boundary }))
    reasons.set(edit, 'encrypted');
  // Half a move would delete the file.
  const candidates = [
    ...filesOf([...reasons.keys()].filter((edit) => !edit.before)),
    ...(inSubmodules?.added ?? []),
  ];
  const halves = new Set(
    (await movesOutOf(dir, remaining(), { ...around, candidates })).map(({ from }) => from),
  );
  for (const edit of edits) if (halves.has(edit.path)) reasons.set(edit, 'moved-out');

  const unkept = overflow(edits, weightOf, MAX_KEPT_BYTES);
  const kept = edits.filter((edit) => !unkept.has(edit));
  // That diff is archived.
  const shown = kept.filter((edit) => reasons.get(edit) !== 'encrypted');
  const movedPaths = new Set(moved.map(({ path }) => path));
  const groups = ignored.groups.map(({ name, paths }) => ({
    name,
    paths: paths.filter((path) => !movedPaths.has(path)),
  }));
  const ignoredFiles = ignored.kept.filter(({ path }) => !movedPaths.has(path));
  const isHidden = (path: GitPath): boolean => boundary.filter(pathText(path));
  const named = namesOfIgnored(groups, new Set(ignoredFiles.map(({ path }) => path)), isHidden);
  // A later turn gets no filtered file, no part of a build and nothing that would mix with a fresh install.
  const putBack = new Set(
    named
      .flatMap(({ edit, paths }) => (edit.because === 'ignored' ? paths : []))
      .filter((path) => !isHidden(path)),
  );
  return {
    change: await treesOfChanges(dir, remaining()),
    everyEdit: await treesOfChanges(dir, shown),
    dropped: [
      ...namesOfUnread(snapshot, boundary),
      ...Array.from(reasons, ([{ path }, because]) => ({ path: pathText(path), because })),
      ...(inSubmodules?.dropped ?? []),
      ...named.map(({ edit }) => edit),
    ],
    leftOut: {
      dropped: [
        ...filesOf(kept.filter((edit) => reasons.has(edit))),
        ...(inSubmodules?.files ?? []),
        ...ignoredFiles.filter(({ path }) => !putBack.has(path)),
      ],
      ignored: ignoredFiles.filter(({ path }) => putBack.has(path)),
    },
  };
}

async function reasonsToDrop(
  dir: GitDir,
  tree: string,
  edits: SizedChange[],
  { filter, withheld }: Boundary,
): Promise<Reasons> {
  const displacesWithheld = collidesWith(withheld.map(({ path }) => path));
  const reasons: Reasons = new Map();
  const remaining = (): SizedChange[] => edits.filter((edit) => !reasons.has(edit));
  for (const edit of edits) {
    if (isFiltered(filter, edit.path, edit.after ?? edit.before) || displacesWithheld(edit.path))
      reasons.set(edit, 'filtered');
  }
  const conflicted = await conflictedPointers(dir, tree, remaining());
  for (const edit of edits) if (conflicted.has(edit.path)) reasons.set(edit, 'lfs');
  for (const edit of overflow(remaining(), weightOf, MAX_KEPT_BYTES)) reasons.set(edit, 'too-large');
  return reasons;
}

/** Size counts against the patch only if the file would otherwise have been in it. */
function namesOfUnread({ tooLarge }: Snapshot, { filter }: Boundary): DroppedEdit[] {
  return tooLarge.map(pathText).map((path) => ({ path, because: filter(path) ? 'filtered' : 'too-large' }));
}

function weightOf({ bytes }: SizedChange): number {
  return bytes.before + bytes.after;
}

function filesOf(edits: SizedChange[]): TreeEntry[] {
  return edits.flatMap(({ path, after }) => (hasContent(after) ? { path, ...after } : []));
}
