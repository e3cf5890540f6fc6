import type { StagedEntry } from '../git/merge.ts';
import type { Mirror } from '../git/mirror.ts';
import type { GitPath } from '../git/paths.ts';
import type { Tags } from '../git/tags.ts';

/** Who makes the commits in a sandbox. */
export const AGENT = { name: 'Lathe agent', email: 'agent@localhost' };

/** It defines no filter or driver, so an attribute that names one runs nothing. `git fetch` works, and brings nothing. */
const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
[user]
\tname = ${AGENT.name}
\temail = ${AGENT.email}
[gc]
\tauto = 0
[pull]
\trebase = false
[remote "origin"]
\turl = .
\tpushurl = only-lathe-pushes
\tfetch = +refs/remotes/origin/*:refs/remotes/origin/*
`;

/** Git then neither writes nor reads the files that are left out, even where another stands in their place. */
const SPARSE = '[core]\n\tsparseCheckout = true\n[sparse]\n\texpectFilesOutsideOfPatterns = true\n';

/** The harness is the one part of `.lathe/` that an agent may be asked to edit. */
const TASK_FILES = ['/.lathe/*', '!/.lathe/harness/'];

/** Written after the checkout, and not by `git init`. So it dates the first, and tells whether the second has run. */
export const CHECKOUT_MARK = '.git/info/attributes';

/** A branch beside the one that is checked out. It is there as `<branch>` and `origin/<branch>`. */
export interface Branch {
  branch: string;
  sha: string;
  /** What git reads in place of `sha`, as with `git replace`. */
  replacement?: string;
}

export interface Refs {
  base?: Branch;
  /** The default branch. */
  trunk?: Branch;
  tags?: Tags;
}

/** What git is to show of a checkout whose files are not quite those of the branch. */
export interface History {
  head: string;
  /** A tree. */
  index: string;
  merging?: { sha: string; stages: StagedEntry[] };
  /** The files of the index that the checkout lacks, or has another version of. */
  skipped: GitPath[];
  /** Gitignore patterns of those, and of the files that the index lacks. */
  outside: string[];
  added: string[];
}

/** A git directory with one branch and its refs, and of the mirror at least the objects that these reach. */
export interface GitDirSpec extends Refs {
  mirror: Mirror;
  branch: string;
  commit: string;
  /** Shown in place of `commit`. */
  history?: History;
  /** Gitignore patterns. */
  excluded?: string[];
}

/** Its files, under `folder`. `objects` is the path by which its user reaches the mirror's objects. */
export function gitDirFiles(folder: string, spec: GitDirSpec, objects: string): Record<string, string> {
  const { branch, commit, history, trunk, excluded = [] } = spec;
  const { head = commit, merging, outside = [] } = history ?? {};
  const isSparse = outside.length > 0;
  return {
    [`${folder}/HEAD`]: `ref: refs/heads/${branch}\n`,
    [`${folder}/config`]: isSparse ? CONFIG + SPARSE : CONFIG,
    [`${folder}/refs/heads/${branch}`]: `${head}\n`,
    ...(trunk &&
      isNamed(trunk) && {
        [`${folder}/refs/remotes/origin/HEAD`]: `ref: refs/remotes/origin/${trunk.branch}\n`,
      }),
    ...refsFile(folder, spec),
    ...(merging && {
      [`${folder}/MERGE_HEAD`]: `${merging.sha}\n`,
      [`${folder}/MERGE_MSG`]: 'Merge the base\n',
    }),
    [`${folder}/objects/info/alternates`]: `${objects}\n`,
    [`${folder}/info/attributes`]: '',
    ...(isSparse && {
      [`${folder}/info/sparse-checkout`]: lines(['/*', ...outside.map((pattern) => `!${pattern}`)]),
    }),
    ...excludeFile(folder, excluded, history),
  };
}

export function excludeFile(folder: string, patterns: string[], history?: History): Record<string, string> {
  const own = history ? [...history.outside, ...history.added] : [];
  return { [`${folder}/info/exclude`]: lines([...TASK_FILES, ...own, ...patterns]) };
}

export function refsFile(folder: string, { base, trunk, tags = '' }: Refs): Record<string, string> {
  const branches = [trunk, base].filter((each) => each !== undefined).filter(isNamed);
  const refs = new Map(branches.flatMap(refsOf));
  return { [`${folder}/packed-refs`]: lines(Array.from(refs, ([name, sha]) => `${sha} ${name}`)) + tags };
}

function refsOf({ branch, sha, replacement }: Branch): [name: string, sha: string][] {
  const replaced: [string, string][] = replacement ? [[`refs/replace/${sha}`, replacement]] : [];
  return [[`refs/heads/${branch}`, sha], [`refs/remotes/origin/${branch}`, sha], ...replaced];
}

/** A local task may start from a detached HEAD. */
function isNamed({ branch }: Branch): boolean {
  return branch !== 'HEAD';
}

function lines(values: string[]): string {
  return values.map((value) => `${value}\n`).join('');
}
