import { filtersOf } from '../../infra/git/attributes.ts';
import { hasContent, type PathChange } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { listTree, MODE } from '../../infra/git/trees.ts';

/** The names that git-crypt, transcrypt, git-agecrypt, sops, strongbox and the like give their filters. */
const ENCRYPTS = /crypt|sops|strongbox|vault|secret|gpg|openssl|\bage\b/i;

/**
 * The edits that a developer's git would encrypt, and Lathe would commit as plain text. A file that one of the
 * `known` trees has, as after a move or a merge, is encrypted already.
 */
export async function unencrypted<T extends PathChange>(
  dir: GitDir,
  { tree, edits, known }: { tree: string; edits: T[]; known: string[] },
): Promise<T[]> {
  const written = edits.filter(({ after }) => hasContent(after) && after.mode !== MODE.link);
  const filters = await filtersOf(
    dir,
    tree,
    written.map(({ path }) => path),
  );
  const secret = written.filter(({ path }) => ENCRYPTS.test(filters.get(path) ?? ''));
  if (secret.length === 0) return [];
  const entries = await Promise.all(known.map((each) => listTree(dir, each)));
  const ids = new Set<string | undefined>(entries.flat().map(({ id }) => id));
  return secret.filter(({ after }) => !ids.has(after?.id));
}
