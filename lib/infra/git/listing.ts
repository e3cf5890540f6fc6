import { type GitDir, gitBytes } from './git.ts';
import { readBlobs } from './objects.ts';
import { fieldsOf, type GitPath, pathText } from './paths.ts';
import { MODE, type TreeEntry } from './trees.ts';

/** A tree's entry, with its size. */
export interface Listed extends TreeEntry {
  /** The path as text. */
  name: string;
  size: number;
}

/** What a commit or tree has at or below these paths, or anywhere if none is given, in one process. */
export function listFiles(dir: GitDir, tree: string, paths: string[] = []): Promise<Listed[]> {
  return list(dir, ['-r', tree, '--', ...paths]);
}

/** The folders directly in these. What is deeper is not opened. */
export async function listFolders(dir: GitDir, tree: string, parents: string[]): Promise<Listed[]> {
  return parents.length > 0 ? list(dir, ['-d', tree, '--', ...parents.map((parent) => `${parent}/`)]) : [];
}

async function list(dir: GitDir, args: string[]): Promise<Listed[]> {
  return fieldsOf(await gitBytes(dir, ['ls-tree', '-z', '--long', ...args])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = '', size] = line.slice(0, tab).split(/ +/);
    const path = line.slice(tab + 1) as GitPath;
    return { mode, id, path, name: pathText(path), size: Number(size) || 0 };
  });
}

export function isOrdinaryFile({ mode }: { mode: string }): boolean {
  return mode !== MODE.link && mode !== MODE.submodule;
}

/** By name. */
export async function textsOf(
  dir: GitDir,
  entries: Pick<Listed, 'id' | 'name'>[],
): Promise<Map<string, string>> {
  const ids = entries.map(({ id }) => id);
  const contents = await readBlobs(dir, ids);
  return new Map(entries.map(({ name, id }) => [name, new TextDecoder().decode(contents.get(id))]));
}
