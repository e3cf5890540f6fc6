import { posix } from 'node:path';
import { hasContent, type PathChange, renamesIn, treesOfChanges } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readFiles, sizesOf } from '../../infra/git/objects.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';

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
  tracked(): Promise<TreeEntry[]>;
}

/** The files that the edits seem to delete, but that were moved to one of the candidates. */
export async function movesOutOf(dir: GitDir, edits: PathChange[], outside: Outside): Promise<Move[]> {
  const { candidates, ignored } = outside;
  // One that is still in its place, and now ignored, was untracked on purpose.
  const isIgnored = new Set(ignored);
  const deleted = edits.filter(
    ({ path, before, after }) => hasContent(before) && !after && !isIgnored.has(path),
  );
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
  const trackedNames = new Set(tracked.map(({ path }) => nameOf(path)));
  const builtBeside = builtFiles(tracked, outside);

  // A short file that was edited is no longer similar.
  function namesakeOf({ path, before }: PathChange): TreeEntry | undefined {
    const [only, other] = candidates.filter((candidate) => nameOf(candidate.path) === nameOf(path));
    if (!only || other || trackedNames.has(nameOf(path))) return undefined;
    return sizeOf(only.id) <= GROWTH.factor * sizeOf(before?.id) + GROWTH.bytes ? only : undefined;
  }

  // `dist/a.js` is a build's copy of a deleted `src/a.js` if `src/b.ts` has its `dist/b.js` too. But if the two
  // differ, only a build that alters files of that kind explains it.
  async function isBuilt({ path, before }: PathChange, to: TreeEntry): Promise<boolean> {
    const built = builtBeside(path, to.path);
    if (built.some(({ source, isVerbatim }) => !isVerbatim && posix.extname(source) === posix.extname(path)))
      return true;
    return built.length > 0 && (await differOnlyInSpace(dir, [before?.id ?? '', to.id]));
  }
  const moves: Move[] = [];
  for (const edit of gone) {
    const to = candidates.find(({ path }) => path === similar.get(edit.path)) ?? namesakeOf(edit);
    if (to && !(await isBuilt(edit, to))) moves.push({ from: edit.path, to });
  }
  return moves;
}

/** The tracked files that have an ignored counterpart, placed as `to` is to `from`. */
function builtFiles(
  tracked: TreeEntry[],
  { ignored, candidates }: Outside,
): (from: GitPath, to: GitPath) => { source: GitPath; isVerbatim: boolean }[] {
  const stems = new Set(ignored.map(stemOf));
  const ids = new Map<string, string>(candidates.map(({ path, id }) => [path, id]));
  return (from, to) => {
    const [source = [], output = []] = [from, to].map((path) => path.split('/').slice(0, -1));
    while (source.length > 0 && source.at(-1) === output.at(-1)) {
      source.pop();
      output.pop();
    }
    const [prefix = '', builtPrefix = ''] = [source, output].map((names) => [...names, ''].join('/'));
    if (prefix === builtPrefix) return [];
    return tracked.flatMap(({ path, id }) => {
      const counterpart = (builtPrefix + path.slice(prefix.length)) as GitPath;
      return path.startsWith(prefix) && stems.has(stemOf(counterpart))
        ? { source: path, isVerbatim: ids.get(counterpart) === id }
        : [];
    });
  };
}

/** A compiler may lay out the data files that it copies anew. */
async function differOnlyInSpace(dir: GitDir, ids: string[]): Promise<boolean> {
  if (ids[0] === ids[1]) return true;
  const [one, other] = (await readFiles(dir, ids)).map((file) =>
    file?.toString('latin1').replace(/\s+/g, ''),
  );
  return one === other;
}

export function nameOf(path: GitPath): string {
  return posix.basename(path);
}

function stemOf(path: GitPath): string {
  return path.slice(0, path.length - posix.extname(path).length);
}
