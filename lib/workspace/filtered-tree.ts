import type { GitDir } from '../git/git.ts';
import { treeOf } from '../git/objects.ts';
import { type GitPath, pathText } from '../git/paths.ts';
import { editTree, type Item, listTree, MODE, type TreeEntry } from '../git/trees.ts';
import type { TransferFilter } from '../policy/transfer-filter.ts';

export interface FilteredTree {
  tree: string;
  kept: TreeEntry[];
  withheld: TreeEntry[];
}

export async function filterTree(dir: GitDir, commit: string, filter: TransferFilter): Promise<FilteredTree> {
  const whole = await treeOf(dir, commit);
  const kept: TreeEntry[] = [];
  const withheld: TreeEntry[] = [];
  for (const entry of await listTree(dir, whole)) {
    (isFiltered(filter, entry.path, entry) ? withheld : kept).push(entry);
  }
  const removals = withheld.map(({ path }) => ({ path, remove: true as const }));
  return { tree: await editTree(dir, whole, removals), kept, withheld };
}

export function isFiltered(filter: TransferFilter, path: GitPath, item: Item | undefined): boolean {
  // To a pattern such as `vendor/`, a submodule is a folder.
  return filter(item?.mode === MODE.submodule ? `${pathText(path)}/` : pathText(path));
}
