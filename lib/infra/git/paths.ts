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

function foldersAbove(path: GitPath): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}
