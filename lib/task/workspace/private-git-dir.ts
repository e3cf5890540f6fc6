import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { BaseBranch } from './base-branch.ts';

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

export interface PrivateGitDir {
  branch: string;
  commit: string;
  base?: BaseBranch;
  /** The mirror's objects, at the path by which the directory's user reaches them. */
  objects: string;
  /** Gitignore patterns. */
  excluded?: string[];
}

/** A git directory with one branch, perhaps its base, and nothing of the mirror's but its objects. */
export async function writePrivateGitDir(
  path: string,
  { branch, commit, base, objects, excluded = [] }: PrivateGitDir,
): Promise<void> {
  const files = {
    HEAD: `ref: refs/heads/${branch}\n`,
    config: CONFIG,
    [`refs/heads/${branch}`]: `${commit}\n`,
    ...(base && { 'packed-refs': refsOf(base) }),
    'objects/info/alternates': `${objects}\n`,
    'info/attributes': VERBATIM,
    'info/exclude': [...TASK_FILES, ...excluded, ''].join('\n'),
  };
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(path, name)), { recursive: true });
    await writeFile(join(path, name), content);
  }
}

function refsOf({ branch, sha, replacement }: BaseBranch): string {
  const refs = [`${sha} refs/heads/${branch}`, `${sha} refs/remotes/origin/${branch}`];
  return [...refs, ...(replacement ? [`${replacement} refs/replace/${sha}`] : []), ''].join('\n');
}
