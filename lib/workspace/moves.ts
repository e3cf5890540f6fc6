import { posix } from 'node:path';
import { hasContent, type PathChange, renamesIn, treesOfChanges } from '../git/diff.ts';
import type { GitDir } from '../git/git.ts';
import { sizesOf } from '../git/objects.ts';
import type { GitPath } from '../git/paths.ts';
import type { TreeEntry } from '../git/trees.ts';

/** How much a file may have grown, to pass for a deleted one by its name alone. */
const GROWTH = { factor: 2, bytes: 2000 };

export interface Move {
  from: GitPath;
  to: TreeEntry;
}

/** Files that are to be left out of a patch, and the paths around them. */
export interface Outside {
  candidates: TreeEntry[];
  /** All that git ignores. */
  ignored: GitPath[];
  /** The tracked files that are still there. */
  tracked(): Promise<GitPath[]>;
}

/** The files that the edits seem to delete, but that were moved to one of the candidates. */
export async function movesOutOf(dir: GitDir, edits: PathChange[], outside: Outside): Promise<Move[]> {
  const { candidates, ignored } = outside;
  const deleted = edits.filter(({ before, after }) => hasContent(before) && !after);
  if (deleted.length === 0 || candidates.length === 0) return [];
  const renamed = await renamesIn(dir, await treesOfChanges(dir, edits));
  const gone = deleted.filter(({ path }) => !renamed.has(path));
  const sizes = await sizesOf(dir, [
    ...gone.flatMap(({ before }) => before?.id ?? []),
    ...candidates.filter(hasContent).map(({ id }) => id),
  ]);
  const sizeOf = (id = ''): number => sizes.get(id) ?? 0;
  // To git, any empty file is a copy of any other.
  const added = candidates.filter(({ id }) => sizeOf(id) > 0).map(({ path, ...after }) => ({ path, after }));
  const similar = await renamesIn(dir, await treesOfChanges(dir, [...gone, ...added]));
  const tracked = await outside.tracked();
  const trackedNames = new Set(tracked.map(nameOf));
  const isCopy = copyTest(tracked, ignored);

  // A short file that was edited is no longer similar.
  function namesakeOf({ path, before }: PathChange): TreeEntry | undefined {
    const [only, other] = candidates.filter((candidate) => nameOf(candidate.path) === nameOf(path));
    if (!only || other || trackedNames.has(nameOf(path))) return undefined;
    return sizeOf(only.id) <= GROWTH.factor * sizeOf(before?.id) + GROWTH.bytes ? only : undefined;
  }
  return gone.flatMap((edit) => {
    const to = candidates.find(({ path }) => path === similar.get(edit.path)) ?? namesakeOf(edit);
    return to && !isCopy(edit.path, to.path) ? { from: edit.path, to } : [];
  });
}

/** `dist/a.js` is a build's copy of a deleted `src/a.js` if `src/b.js` has its `dist/b.js` too. */
function copyTest(tracked: GitPath[], ignored: GitPath[]): (from: GitPath, to: GitPath) => boolean {
  const built = new Set(ignored.map(stemOf));
  return (from, to) => {
    const [source = [], output = []] = [from, to].map((path) => path.split('/').slice(0, -1));
    while (source.length > 0 && source.at(-1) === output.at(-1)) {
      source.pop();
      output.pop();
    }
    const [prefix = '', builtPrefix = ''] = [source, output].map((names) => [...names, ''].join('/'));
    return (
      prefix !== builtPrefix &&
      tracked.some(
        (path) =>
          path.startsWith(prefix) &&
          posix.extname(path) === posix.extname(from) &&
          built.has(builtPrefix + stemOf(path).slice(prefix.length)),
      )
    );
  };
}

export function nameOf(path: GitPath): string {
  return posix.basename(path);
}

function stemOf(path: GitPath): string {
  return path.slice(0, path.length - posix.extname(path).length);
}
