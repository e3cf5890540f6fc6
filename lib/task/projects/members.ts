import { posix } from 'node:path';
import ignore from 'ignore';
import type { Manifests } from './manifests.ts';

const MAX_MEMBERS = 500;
/** The pull request chooses the globs, and many wildcards in one can take minutes to match. */
const SLOW_GLOB = /\*[^/*]+\*|\*{3}|(\*\*.*){3}|^.{200}/s;

/** The folders that a workspace's globs name, and that have the manifest. A glob that starts with `!` takes some out. */
export function foldersMatching(globs: string[], manifest: string, { texts }: Manifests): string[] {
  const patterns = globs
    .slice(0, MAX_MEMBERS)
    .filter((glob) => !SLOW_GLOB.test(glob.slice(0, 200)))
    .flatMap(withoutBraces)
    .map((glob) =>
      glob.replace(/^(!?)(.*)/s, (_, not: string, folder: string) => not + posix.join('/', folder, manifest)),
    );
  const members = ignore({ allowRelativePaths: true }).add(patterns.slice(0, MAX_MEMBERS));
  return [...texts.keys()]
    .filter((path) => path.endsWith(`/${manifest}`) && members.ignores(path))
    .slice(0, MAX_MEMBERS)
    .map(posix.dirname);
}

/** Gitignore patterns have none. */
function withoutBraces(glob: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^{}]*)\}([^{]*)$/.exec(glob) ?? [];
  return choices ? choices.split(',').map((choice) => `${before}${choice}${after}`) : [glob];
}

/** The nearest of the folders that a path lies in, or else the root. */
export function ownerOf(path: string, folders: Set<string>): string {
  for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder))
    if (folders.has(folder)) return folder;
  return '';
}
