import { type GitDir, gitFact } from './git.ts';
import { fieldsOf, type GitPath, gitPath } from './paths.ts';

export const MODE = { file: '100644', link: '120000', submodule: '160000', tree: '040000' } as const;

/** What a tree holds at a path: a file, link, submodule or folder. */
export interface Item {
  mode: string;
  id: string;
}

export interface TreeEntry extends Item {
  path: GitPath;
}

export type TreeEdit =
  TreeEntry | { path: GitPath; content: string | Buffer; mode?: string } | { path: GitPath; remove: true };

export function file(path: string, content: string | Buffer): TreeEdit {
  return { path: gitPath(path), content };
}

export function folder(path: string, tree: string): TreeEdit {
  return { path: gitPath(path), mode: MODE.tree, id: tree };
}

/** Every file, link and submodule, at any depth. */
export async function listTree(dir: GitDir, tree: string): Promise<TreeEntry[]> {
  return fieldsOf(await gitFact(dir, ['ls-tree', '-r', '-z'], [tree])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
    return { mode, id, path: line.slice(tab + 1) as GitPath };
  });
}

/**
 * Writes the tree that results from the edits, in their order. `fast-import` does this in one process
 * and opens only the folders on an edit's way, so the size of `base` does not matter.
 */
export async function editTree(dir: GitDir, base: string | undefined, edits: TreeEdit[]): Promise<string> {
  if (base && edits.length === 0) return base;
  const input = Buffer.concat([
    Buffer.from('commit refs/lathe/scratch\ncommitter Lathe <> 0 +0000\ndata 0\n'),
    Buffer.from(base ? `M ${MODE.tree} ${base} ""\n` : ''),
    ...edits.flatMap(importCommand),
    // With the reset, no ref is ever written, so edits can run side by side.
    Buffer.from('ls ""\n\nreset refs/lathe/scratch\n'),
  ]);
  const [, , id = ''] = String(await gitFact(dir, ['fast-import', '--quiet'], [], input)).split(/\s/);
  return id;
}

function importCommand(edit: TreeEdit): Buffer[] {
  const path = `"${edit.path.replace(/[^\w./-]/g, octal)}"`;
  if ('remove' in edit) return [Buffer.from(`D ${path}\n`)];
  if ('id' in edit) return [Buffer.from(`M ${edit.mode} ${edit.id} ${path}\n`)];
  const content = Buffer.from(edit.content);
  return [
    Buffer.from(`M ${edit.mode ?? MODE.file} inline ${path}\ndata ${content.length}\n`),
    content,
    Buffer.from('\n'),
  ];
}

function octal(byte: string): string {
  return `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
}
