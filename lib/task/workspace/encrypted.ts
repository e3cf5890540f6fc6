import { isUtf8 } from 'node:buffer';
import { filtersOf, isAttributesFile } from '../../infra/git/attributes.ts';
import { hasContent, type PathChange } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readFiles, sizesOf } from '../../infra/git/objects.ts';
import { collidesWith, type GitPath } from '../../infra/git/paths.ts';
import { editTree, type Item, listTree, MODE, type TreeEntry } from '../../infra/git/trees.ts';

/** The names that git-crypt, transcrypt, git-agecrypt, sops, strongbox and the like give their filters. */
const ENCRYPTS = /crypt|sops|strongbox|vault|secret|gpg|openssl|\bage\b/i;
/** What `git check-attr` says of no filter, Git LFS, and the filters that take the output out of notebooks. */
const HARMLESS = /^(?:unspecified|unset|set|lfs)$|^nb|ipynb|notebook|jupyter/i;
/** A NUL, a line of base64 or hex, or a value as sops or eyaml writes it. */
const CIPHERTEXT = /\0|^[\w+/=-]{40,}$|\bENC\[/m;
const SAMPLE = { files: 20, bytesEach: 1024 * 1024 };

/**
 * The edits that a developer's git may encrypt, and Lathe would commit as plain text. A file that `before` or a
 * `merged` commit has, as after a move, is encrypted already. `withheld` is what the trees lack of the branch.
 */
export async function unencrypted<T extends PathChange>(
  dir: GitDir,
  edits: T[],
  trees: { before: string; after: string; merged: string[]; withheld: TreeEntry[] },
): Promise<T[]> {
  const { before, after, merged, withheld } = trees;
  const written = edits.filter((edit) => isFile(edit.after));
  const paths = written.map(({ path }) => path);
  const isDisplaced = collidesWith(paths);
  const unseen = withheld.filter((entry) => isAttributesFile(entry) && !isDisplaced(entry.path));
  const secret = await encryptedAmong(dir, paths, {
    attributes: await editTree(dir, after, unseen),
    stored: before,
  });
  if (secret.size === 0) return [];
  const entries = await Promise.all([before, ...merged].map((each) => listTree(dir, each)));
  const ids = new Set<string | undefined>(entries.flat().map(({ id }) => id));
  return written.filter((edit) => secret.has(edit.path) && !ids.has(edit.after?.id));
}

/**
 * The paths to which the tree `attributes` gives a filter that may encrypt. Anyone can name a filter, so an unknown
 * one counts unless the tree `stored` shows that it leaves files readable.
 */
export async function encryptedAmong(
  dir: GitDir,
  paths: GitPath[],
  { attributes, stored }: { attributes: string; stored: string },
): Promise<Set<GitPath>> {
  async function mayEncrypt(filter: string): Promise<boolean> {
    if (ENCRYPTS.test(filter)) return true;
    if (HARMLESS.test(filter)) return false;
    const files = (await listTree(dir, stored)).filter(isFile);
    const filters = await filtersOf(
      dir,
      attributes,
      files.map(({ path }) => path),
    );
    return !(await areMostlyReadable(
      dir,
      files.filter(({ path }) => filters.get(path) === filter),
    ));
  }
  const filters = await filtersOf(dir, attributes, paths);
  const encrypting = new Set<string | undefined>();
  for (const filter of new Set(filters.values()))
    if (filter && (await mayEncrypt(filter))) encrypting.add(filter);
  return new Set(paths.filter((path) => encrypting.has(filters.get(path))));
}

async function areMostlyReadable(dir: GitDir, files: TreeEntry[]): Promise<boolean> {
  const sizes = await sizesOf(
    dir,
    files.map(({ id }) => id),
  );
  const ids = Array.from(sizes).flatMap(([id, size]) => (size > 0 && size <= SAMPLE.bytesEach ? id : []));
  const sample = await readFiles(dir, ids.slice(0, SAMPLE.files));
  const readable = sample.filter(
    (content) => content && isUtf8(content) && !CIPHERTEXT.test(content.toString()),
  );
  return readable.length > sample.length / 2;
}

/** Git filters no link and no submodule. */
function isFile(item: Item | undefined): boolean {
  return hasContent(item) && item.mode !== MODE.link;
}
