import type { Declaration } from '../../infra/content/gitmodules.ts';
import { pathText } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';

/** Whether a submodule's git directory and its files stay in folders of their own. */
export function isSafe(
  declaration: Declaration,
  holder: { declarations: Declaration[]; entries: TreeEntry[] },
): boolean {
  const { name, path, url } = declaration;
  const [ownName, ownPath] = [folded(name), folded(path)];
  const others = holder.declarations.flatMap((other) => (other === declaration ? [] : folded(other.name)));
  const overlaps = (other: string): boolean =>
    other === ownName || isBelow(ownName, other) || isBelow(other, ownName);
  const taken = holder.entries
    .map((entry) => folded(pathText(entry.path)))
    .filter((other) => other === ownPath || isBelow(ownPath, other));
  return (
    [name, path].every((text) => staysInside(text) && !/[\p{Cc}\\]/u.test(text)) &&
    !url.startsWith('-') &&
    !others.some(overlaps) &&
    taken.length === 1
  );
}

/** Whether no file of a submodule would land outside it, in a git directory, or behind one of its own links. */
export function hasSafePaths(entries: TreeEntry[]): boolean {
  const paths = entries.map(({ path }) => pathText(path));
  const files = new Set(paths);
  const isBelowFile = (path: string): boolean =>
    Array.from(path.matchAll(/\//g)).some(({ index }) => files.has(path.slice(0, index)));
  return files.size === paths.length && paths.every((path) => staysInside(path) && !isBelowFile(path));
}

function staysInside(path: string): boolean {
  return path.split('/').every((name) => !/^(\.{0,2}|\.git[. ]*|git~1)$/.test(folded(name)));
}

function isBelow(path: string, folder: string): boolean {
  return path.startsWith(`${folder}/`);
}

/** As a disk that ignores case may see it. */
function folded(path: string): string {
  return path
    .normalize()
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();
}
