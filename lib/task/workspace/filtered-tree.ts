import type { TransferFilter } from '../../domain/policy/transfer-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { treeOf } from '../../infra/git/objects.ts';
import { type GitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, type Item, listTree, MODE, type TreeEntry } from '../../infra/git/trees.ts';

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
