import type { GitDir } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { type Boundary, type Export, exportChange } from '../workspace/export.ts';
import type { Snapshot } from '../workspace/snapshot.ts';
import { ontoBranch, type StandIns } from './edits.ts';

/** The export of a workspace that shows the base's instruction files, as a change to the branch's own. */
export async function exportOntoBranch(
  dir: GitDir,
  snapshot: Snapshot,
  { startTree, boundary, standIns }: { startTree: string; boundary: Boundary; standIns: StandIns },
): Promise<Export> {
  const trees = { before: startTree, after: snapshot.tree };
  const { before, after, revealed, conflicts } = await ontoBranch(dir, trees, standIns, boundary.withheld);
  const unmade = new Set(conflicts.map(pathText));
  const exported = await exportChange(
    dir,
    { before, snapshot: { ...snapshot, tree: after } },
    {
      ...boundary,
      filter: (path) => unmade.has(path) || boundary.filter(path),
      withheld: boundary.withheld.filter(({ path }) => !revealed.includes(path)),
    },
  );
  const dropped = exported.dropped.map((edit) =>
    unmade.has(edit.path) ? { ...edit, because: 'differs-on-branch' as const } : edit,
  );
  return { ...exported, dropped };
}
