import { lfsPaths } from '../git/attributes.ts';
import { changedPaths, hasContent, type PathChange, type TreePair, treesOfChanges } from '../git/diff.ts';
import type { GitDir } from '../git/git.ts';
import { readFiles, sizesOf } from '../git/objects.ts';
import { collidesWith, pathText } from '../git/paths.ts';
import { MODE, type TreeEntry } from '../git/trees.ts';
import type { DroppedEdit } from '../outcome/report.ts';
import type { TransferFilter } from '../policy/transfer-filter.ts';
import { isFiltered } from './filtered-tree.ts';

const LFS_POINTER = { start: 'version https://git-lfs.github.com/spec/', maxBytes: 1024 };

/** Old and new versions together. The work goes through Redis, and GitHub takes no larger file. */
const MAX_KEPT_BYTES = 100 * 1024 * 1024;

export interface Export {
  /** Trees of the touched paths alone, so the change can travel without the repository. */
  change: TreePair;
  /** The same with the dropped edits, as far as they fit. */
  everyEdit: TreePair;
  dropped: DroppedEdit[];
}

export interface Boundary {
  filter: TransferFilter;
  /** What the head has and the agent never saw. */
  withheld: TreeEntry[];
}

interface Edit extends PathChange {
  bytes: { before: number; after: number };
}

/** The part of the agent's edits that may reach the user's branch. */
export async function exportChange(
  dir: GitDir,
  session: TreePair,
  { filter, withheld }: Boundary,
): Promise<Export> {
  const edits = await measuredEdits(dir, session);
  const displacesWithheld = collidesWith(withheld.map(({ path }) => path));
  const reasons = new Map<Edit, DroppedEdit['because']>();
  const remaining = (): Edit[] => edits.filter((edit) => !reasons.has(edit));
  for (const edit of edits) {
    if (isFiltered(filter, edit.path, edit.after ?? edit.before) || displacesWithheld(edit.path))
      reasons.set(edit, 'filtered');
  }
  for (const edit of await rawLfsFiles(dir, session.after, remaining())) reasons.set(edit, 'lfs');
  for (const edit of overflow(remaining())) reasons.set(edit, 'too-large');

  const tooLarge = overflow(edits);
  return {
    change: await treesOfChanges(dir, remaining()),
    everyEdit: await treesOfChanges(
      dir,
      edits.filter((edit) => !tooLarge.has(edit)),
    ),
    dropped: Array.from(reasons, ([{ path }, because]) => ({ path: pathText(path), because })),
  };
}

async function measuredEdits(dir: GitDir, session: TreePair): Promise<Edit[]> {
  const edits = await changedPaths(dir, session);
  const blobs = edits.flatMap(({ before, after }) => [before, after]).filter(hasContent);
  const sizes = await sizesOf(
    dir,
    blobs.map(({ id }) => id),
  );
  const sizeOf = (id = ''): number => sizes.get(id) ?? 0;
  return edits.map((edit) => ({
    ...edit,
    bytes: { before: sizeOf(edit.before?.id), after: sizeOf(edit.after?.id) },
  }));
}

/** The largest edits, as many as must go for the rest to fit. */
function overflow(edits: Edit[]): Set<Edit> {
  const weight = ({ bytes }: Edit): number => bytes.before + bytes.after;
  let total = 0;
  const smallestFirst = edits.toSorted((a, b) => weight(a) - weight(b));
  return new Set(
    smallestFirst.filter((edit) => {
      total += weight(edit);
      return total > MAX_KEPT_BYTES;
    }),
  );
}

/** Files that belong in Git LFS and hold something other than a pointer. */
async function rawLfsFiles(dir: GitDir, tree: string, edits: Edit[]): Promise<Edit[]> {
  const written = edits.filter(({ after }) => hasContent(after) && after.mode !== MODE.link);
  const tracked = await lfsPaths(
    dir,
    tree,
    written.map(({ path }) => path),
  );
  const inLfs = written.filter(({ path }) => tracked.has(path));
  const small = inLfs.filter(({ bytes }) => bytes.after <= LFS_POINTER.maxBytes);
  const contents = await readFiles(
    dir,
    small.map(({ after }) => after?.id ?? ''),
  );
  const pointers = new Set(
    small.filter((_, index) => contents[index]?.toString().startsWith(LFS_POINTER.start)),
  );
  return inLfs.filter((edit) => !pointers.has(edit));
}
