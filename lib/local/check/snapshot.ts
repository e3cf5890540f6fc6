import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mirror } from '../../infra/git/mirror.ts';
import { identityOf } from '../../infra/git/objects.ts';
import { type UserGit, userGit } from '../../infra/git/user-git.ts';
import { ignoreMissing, removeFolder } from '../../util/files.ts';
import type { Clone } from '../clone/clone.ts';

/** Each of these would write to the user's git directory, or run a program of theirs. */
const CONFIG = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
];

/** An untracked repository, which git lists as a folder, or installed packages that nobody has ignored. */
const NOT_SOURCE = /^((.*?\/)??node_modules\/|.*\/$)/s;

/** A checkout's files as they are now, as a commit in the mirror. */
export interface Snapshot {
  commit: string;
  /** The last commit, or without history one that has only its files. */
  parent: string;
  /** Untracked folders that are not in it. */
  skipped: string[];
}

interface SnapshotRequest {
  checkout: string;
  mirror: Mirror;
  /** For git's index and objects meanwhile. It is removed. */
  scratch: string;
  withHistory: boolean;
}

type Git = (args: string[], input?: string) => Promise<string>;

/** What `git add -A` and `git commit` would give. The user's index, refs and objects stay as they are. */
export async function snapshotOf(clone: Clone, request: SnapshotRequest): Promise<Snapshot> {
  const { checkout, mirror, scratch, withHistory } = request;
  try {
    const git = await gitWritingTo(scratch, clone.at(checkout), clone.gitDir.path);
    const skipped = await stageAll(git);
    const tree = await git(['write-tree']);
    const commitOf = (tree: string, ...more: string[]): Promise<string> =>
      git(['commit-tree', '--no-gpg-sign', '-m', 'The working tree', ...more, tree]);
    const send = (commit: string, name: string): Promise<string> =>
      git(['send-pack', '--quiet', '--signed=false', mirror.path, `+${commit}:refs/check/${name}`]);

    const head = await git(['rev-list', '--max-count=1', '--ignore-missing', 'HEAD', '--']);
    const headTree = head ? await git(['rev-parse', `${head}^{tree}`]) : tree;
    const parent = head && withHistory ? head : await commitOf(headTree);
    const commit = tree === headTree ? parent : await commitOf(tree, '-p', parent);
    // On its own, so that the next snapshot sends only what differs from it.
    await send(parent, 'parent');
    await send(commit, 'snapshot');
    return { commit, parent, skipped };
  } finally {
    await removeFolder(scratch);
  }
}

/** The user's own git, since their ignore files, line ends and filters decide what a commit would hold. */
async function gitWritingTo(scratch: string, place: UserGit, gitDir: string): Promise<Git> {
  const [index, objects] = [join(scratch, 'index'), join(scratch, 'objects')];
  await removeFolder(scratch);
  await mkdir(objects, { recursive: true });
  // Git goes by the time of the index to tell whether a file of the same second may have changed.
  const ownIndex = await userGit(place, ['rev-parse', '--path-format=absolute', '--git-path', 'index']);
  await cp(ownIndex, index, { preserveTimestamps: true }).catch(ignoreMissing);
  const seconds = await userGit(place, [
    'rev-list',
    '--max-count=1',
    '--ignore-missing',
    '--timestamp',
    'HEAD',
    '--',
  ]);
  const variables = {
    // Otherwise git would refresh each submodule's index.
    GIT_OPTIONAL_LOCKS: '0',
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitDir, 'objects')),
    ...identityOf({ date: new Date((Number.parseInt(seconds, 10) || 0) * 1000) }),
  };
  return (args, input) => userGit(place, args, { config: CONFIG, variables, input });
}

async function stageAll(git: Git): Promise<string[]> {
  const untracked = (await git(['ls-files', '-z', '--others', '--exclude-standard'])).split('\0');
  const skipped = [...new Set(untracked.flatMap((path) => NOT_SOURCE.exec(path)?.[1] ?? []))];
  const pathspecs = ['.', ...skipped.map((folder) => `:(exclude,literal)${folder}`)];
  await git(
    ['add', '--all', '--sparse', '--pathspec-from-file=-', '--pathspec-file-nul'],
    pathspecs.join('\0'),
  );
  // Tracked files may lie in those folders too.
  if (skipped.length > 0) await git(['add', '--update', '--sparse']);
  return skipped;
}
