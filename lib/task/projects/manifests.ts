/** What is known of a tree, or of one folder of it, without running any of it. */
export interface Manifests {
  /** Of every tracked file, and every submodule. */
  paths: Set<string>;
  /** The files that an ecosystem `reads`, by path. */
  texts: Map<string, string>;
  submodules: string[];
}

/** The part that lies in a folder, with paths from there. The root is ''. */
export function manifestsIn(folder: string, all: Manifests): Manifests {
  if (!folder) return all;
  const inside = (path: string): string[] => (isInside(path, folder) ? [path.slice(folder.length + 1)] : []);
  return {
    paths: new Set([...all.paths].flatMap(inside)),
    texts: new Map([...all.texts].flatMap(([path, text]) => inside(path).map((name) => [name, text]))),
    submodules: all.submodules.flatMap(inside),
  };
}

export function isInside(path: string, folder: string): boolean {
  return folder === '' || path.startsWith(`${folder}/`);
}

export function hasFile({ paths }: Manifests, pattern: RegExp): boolean {
  return [...paths].some((path) => pattern.test(path));
}

/** The words of a shell line or a requirements file that could be paths. */
export function wordsOf(text: string): string[] {
  return text.split(/[\s"'`=;&|<>()[\]]+/).filter(Boolean);
}

/** A manifest that cannot be read gives nothing. Its own tool says best what is wrong with it. */
export function parsed(parse: (text: string) => unknown, text = ''): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
