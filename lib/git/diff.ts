import { type GitDir, GitError, git, gitBytes } from './git.ts';
import { writeCommit } from './objects.ts';
import { fieldsOf, type GitPath } from './paths.ts';
import { type Item, MODE } from './trees.ts';

/** Two trees, and so the change from one to the other. */
export interface TreePair {
  before: string;
  after: string;
}

export interface PathChange {
  path: GitPath;
  before?: Item;
  after?: Item;
}

export async function changedPaths(dir: GitDir, { before, after }: TreePair): Promise<PathChange[]> {
  const fields = fieldsOf(await gitBytes(dir, ['diff-tree', '-r', '-z', '--raw', before, after]));
  const item = (mode = '', id = ''): Item | undefined => (Number(mode) ? { mode, id } : undefined);
  return fields.flatMap((path, index) => {
    if (index % 2 === 0) return [];
    const [oldMode, newMode, oldId, newId] = fields[index - 1]?.slice(1).split(' ') ?? [];
    return { path, before: item(oldMode, oldId), after: item(newMode, newId) };
  });
}

/** A submodule's id names a commit of another repository, so it has no content here. */
export function hasContent(item: Item | undefined): item is Item {
  return item !== undefined && item.mode !== MODE.submodule;
}

/** Text files only. */
export async function changedLines(
  dir: GitDir,
  { before, after }: TreePair,
): Promise<Map<string, { added: number; removed: number }>> {
  const rows = fieldsOf(await gitBytes(dir, ['diff-tree', '-r', '-z', '--numstat', before, after]));
  return new Map(
    rows.flatMap((row) => {
      const [, added, removed, path] = /^(\d+)\t(\d+)\t(.*)$/s.exec(row) ?? [];
      return path ? [[path, { added: Number(added), removed: Number(removed) }] as const] : [];
    }),
  );
}

/** Complete, for `git apply`. */
export function patchOf(dir: GitDir, { before, after }: TreePair): Promise<Buffer> {
  return gitBytes(dir, ['diff-tree', '-r', '--patch', '--binary', '--full-index', before, after]);
}

export function readableDiff(dir: GitDir, { before, after }: TreePair): Promise<string> {
  return git(dir, ['diff-tree', '-r', '--patch', '--find-renames', before, after]);
}

/** Makes a change to another tree, three-way. The change's trees need hold only the paths it touches. */
export async function applyChange(
  dir: GitDir,
  change: TreePair,
  onto: string,
): Promise<{ tree: string } | { conflicts: GitPath[] }> {
  const base = await writeCommit(dir, { tree: change.before, message: 'base' });
  const sides = await Promise.all(
    [onto, change.after].map((tree) => writeCommit(dir, { tree, parent: base, message: 'side' })),
  );
  // In trees this sparse, moving one file looks like moving its whole folder.
  const merge = ['-c', 'merge.directoryRenames=false', 'merge-tree', '--write-tree'];
  try {
    const [tree = ''] = fieldsOf(await gitBytes(dir, [...merge, '-z', '--no-messages', ...sides]));
    return { tree };
  } catch (error) {
    if (!(error instanceof GitError) || error.exitCode !== 1) throw error;
    const stages = fieldsOf(error.stdout).slice(1);
    return {
      conflicts: [...new Set(stages.map((stage) => stage.slice(stage.indexOf('\t') + 1) as GitPath))],
    };
  }
}
