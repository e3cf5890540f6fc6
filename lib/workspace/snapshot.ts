import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mirror } from '../git/mirror.ts';
import { importPack, treeOf } from '../git/objects.ts';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import { sparingFilesOf } from './leftovers.ts';
import { writePrivateGitDir } from './private-git-dir.ts';

const MAX_PACK_MB = 500;
const DEADLINE_MS = 10 * 60_000;

/** Prints a commit's id, then a pack. Its arguments are the folders of submodules. */
const SCRIPT = String.raw`
set -e
export GIT_DIR="$HOME/git" GIT_WORK_TREE="$PWD"
git read-tree HEAD

# Git would skip what it cannot read, and take a nested repository for a submodule.
find . -type d ! -perm -u+rwx -exec chmod u+rwx {} \; -o -type f ! -perm -u+r -exec chmod u+r {} \;
find . -path ./.git -prune -o -name .git -prune -exec rm -rf {} +

# Notes which files are unchanged. Otherwise git would store each again, since the mirror's copy is read-only.
git update-index -q --refresh

# Two things show only in the agent's own index: submodules, and ignored files that it added by force.
agents_files() { GIT_INDEX_FILE=.git/index git ls-files -z "$@" 2>/dev/null || true; }
if [ -f .git/index ]; then
  agents_files --stage | tr '\n\0' '\0\n' | sed -n '/^160000 /p' | tr '\n\0' '\0\n' |
    git update-index -z --index-info
  agents_files --cached --ignored --exclude-standard | git update-index -z --add --remove --replace --stdin || true
fi

# Git would not look inside a submodule's folder, and what the agent wrote there would be lost.
for submodule in "$@"; do
  if [ -n "$(ls -A "./$submodule" 2>/dev/null)" ]; then git update-index --force-remove -- "$submodule"; fi
done

git add --all >&2
commit=$(git commit-tree -p HEAD -m snapshot "$(git write-tree)")
echo "$commit"
printf '%s\n^HEAD\n' "$commit" | git pack-objects --quiet --revs --stdout
`;

export interface SnapshotRequest {
  /** The used workspace, with a new home. */
  box: Box;
  mirror: Mirror;
  startCommit: string;
  submodules: string[];
  /** Gitignore patterns of untracked files to leave out. */
  leftovers: string[];
}

/**
 * Brings the workspace's files into the mirror, and gives their tree. Git runs in the sandbox,
 * with a directory that the agent never saw, and the host takes its output only as data.
 */
export async function takeSnapshot(sandbox: Sandbox, request: SnapshotRequest): Promise<string> {
  const { box, mirror, startCommit, submodules, leftovers } = request;
  const excluded = await sparingFilesOf(mirror, startCommit, leftovers);
  await sandbox.remove(box.home);
  await mkdir(box.home);
  const { objects } = sandbox.locate(box);
  await writePrivateGitDir(join(box.home, 'git'), {
    branch: 'snapshot',
    commit: startCommit,
    objects,
    excluded,
  });
  await sandbox.handOver(box.home);
  const { ending, stdout, stderr } = await sandbox.run({
    box,
    argv: ['sh', '-c', SCRIPT, 'snapshot', ...submodules],
    env: { GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' },
    timeoutMs: DEADLINE_MS,
    maxOutputBytes: MAX_PACK_MB * 1024 * 1024,
  });
  if (ending.kind === 'limit-hit' && ending.limit === 'output') {
    throw new Error(`The files that the agent wrote come to more than ${MAX_PACK_MB} MB when compressed.`);
  }
  const commit = /^([0-9a-f]{40})\n/.exec(stdout.toString('latin1', 0, 41))?.[1];
  if (ending.kind !== 'exited' || ending.code !== 0 || !commit) {
    const cause = ending.kind === 'limit-hit' ? `it reached the ${ending.limit} limit` : stderr.trim();
    throw new Error(`Git could not read the agent's files: ${cause}`);
  }
  await importPack(mirror, stdout.subarray(41), { strict: true });
  return treeOf(mirror, commit);
}
