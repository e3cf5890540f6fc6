/** A path as git holds it, one character a byte, since a file name need not be UTF-8. */
export type GitPath = string & { readonly bytes: unique symbol };

export function gitPath(text: string): GitPath {
  return Buffer.from(text).toString('latin1') as GitPath;
}

export function pathText(path: GitPath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function under(folder: string, path: GitPath): GitPath {
  return `${gitPath(folder)}/${path}` as GitPath;
}

/** The fields of git's `-z` output. */
export function fieldsOf(output: Buffer): GitPath[] {
  return output.toString('latin1').split('\0').slice(0, -1) as GitPath[];
}

/** Tells whether a file at some path could not stand beside these: it is one of them, above one or below one. */
export function collidesWith(paths: GitPath[]): (path: GitPath) => boolean {
  const files = new Set<string>(paths);
  const folders = new Set(paths.flatMap(foldersAbove));
  return (path) =>
    files.has(path) || folders.has(path) || foldersAbove(path).some((above) => files.has(above));
}

/** The fewest files and folders that hold all of these paths, and none of the `others` unless it is one of them. */
export function topmostBeside(paths: GitPath[], others: GitPath[]): GitPath[] {
  const inUse = new Set(others.flatMap(foldersAbove));
  return [
    ...new Set(
      paths.map((path) => (foldersAbove(path).find((above) => !inUse.has(above)) ?? path) as GitPath),
    ),
  ];
}

/** A gitignore pattern for just this path and what lies below it. */
export function exactPattern(path: GitPath): string {
  return `/${pathText(path)
    .replace(/[\\*?[ ]/g, '\\$&')
    .replace(/[\r\n]/g, '?')}`;
}

function foldersAbove(path: GitPath): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
