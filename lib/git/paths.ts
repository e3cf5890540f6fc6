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
