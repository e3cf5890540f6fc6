import type { Mirror } from '../git/mirror.ts';

const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
[user]
\tname = Lathe agent
\temail = agent@localhost
[gc]
\tauto = 0
`;

/** Overrules the tree's own attributes: bytes go in and come out as they are, and no filter runs. */
const VERBATIM = '* -text !eol -ident -working-tree-encoding -filter\n';

/** The harness is the one part of `.lathe/` that an agent may be asked to edit. */
const TASK_FILES = ['/.lathe/*', '!/.lathe/harness/'];

/** Written after the checkout, and not by `git init`. So it dates the first, and tells whether the second has run. */
export const CHECKOUT_MARK = '.git/info/attributes';

/** The base branch, as a workspace's git knows it. */
export interface BaseBranch {
  branch: string;
  sha: string;
  /** What git reads in place of `sha`, as with `git replace`. */
  replacement?: string;
}

/** A git directory with one branch, perhaps its base, and of the mirror at least the objects that these reach. */
export interface GitDirSpec {
  mirror: Mirror;
  branch: string;
  commit: string;
  base?: BaseBranch;
  /** Gitignore patterns. */
  excluded?: string[];
}

/** Its files, under `folder`. `objects` is the path by which its user reaches the mirror's objects. */
export function gitDirFiles(
  folder: string,
  { branch, commit, base, excluded = [] }: GitDirSpec,
  objects: string,
): Record<string, string> {
  return {
    [`${folder}/HEAD`]: `ref: refs/heads/${branch}\n`,
    [`${folder}/config`]: CONFIG,
    [`${folder}/refs/heads/${branch}`]: `${commit}\n`,
    ...(base && { [`${folder}/packed-refs`]: refsOf(base) }),
    [`${folder}/objects/info/alternates`]: `${objects}\n`,
    [`${folder}/info/attributes`]: VERBATIM,
    ...excludeFile(folder, excluded),
  };
}

export function excludeFile(folder: string, patterns: string[]): Record<string, string> {
  return { [`${folder}/info/exclude`]: [...TASK_FILES, ...patterns, ''].join('\n') };
}

function refsOf({ branch, sha, replacement }: BaseBranch): string {
  const refs = [`${sha} refs/heads/${branch}`, `${sha} refs/remotes/origin/${branch}`];
  return [...refs, ...(replacement ? [`${replacement} refs/replace/${sha}`] : []), ''].join('\n');
}
