import { editTree, listTree } from '../../infra/git/trees.ts';
import type { Snapshot } from '../workspace/snapshot.ts';
import { withLfsContent } from './lfs-edits.ts';
import { type Reading, takeSubmoduleEdits } from './submodule-edits.ts';
import { isSubmodule } from './tree-facts.ts';

/** Adds to a snapshot what git stores elsewhere. `before` is the tree that the agent's change is measured from. */
export async function withContent(snapshot: Snapshot, before: string, reading: Reading): Promise<Snapshot> {
  const { mirror } = reading;
  const links = (await listTree(mirror, snapshot.tree)).filter(isSubmodule);
  const inSubmodules = await takeSubmoduleEdits(links, reading);
  const removals = snapshot.removedSubmodules.map((path) => ({ path, remove: true as const }));
  const after = await editTree(mirror, snapshot.tree, [...inSubmodules.unmoved, ...removals]);
  const { tree, tooLarge } = await withLfsContent({ before, after }, reading);
  return { ...snapshot, tree, tooLarge: [...snapshot.tooLarge, ...tooLarge], inSubmodules };
}
