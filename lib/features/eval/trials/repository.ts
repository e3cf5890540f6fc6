import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type GitDir, git } from '../../../infra/git/git.ts';
import { Mirror } from '../../../infra/git/mirror.ts';
import { copyTrees, resolve, writeCommit } from '../../../infra/git/objects.ts';
import type { Transport } from '../../../infra/git/remote.ts';
import { writeTag } from '../../../infra/git/tags.ts';
import { editTree, folder } from '../../../infra/git/trees.ts';
import { HARNESS } from '../../../task/harness/defaults.ts';
import type { Source } from '../../../task/pipeline/task.ts';

/** A repository that has one fixture's code and one harness, and no way to anything else. */
interface TrialRepository {
  mirror: Mirror;
  source: Source;
}

/** What is copied into it. Of `control`, only the harness is taken. `tag` is a name for the seed's commit. */
type Trees = Record<'seed' | 'head' | 'control', string> & { globalSkills?: string; tag?: string };

/**
 * A worktree would share the objects of the repository's later commits, and so the answer.
 * The repository is deleted when the work ends.
 */
export async function withTrialRepository<T>(
  from: GitDir,
  scratch: string,
  trees: Trees,
  work: (repository: TrialRepository) => Promise<T>,
): Promise<T> {
  // Setups are cached by this path, and one from later code could hold a build of the answer.
  const path = join(scratch, `${trees.seed}.git`);
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove();
  try {
    return await work(await create(from, path, trees));
  } finally {
    await remove();
  }
}

async function create(
  from: GitDir,
  path: string,
  { seed, head, control, globalSkills, tag }: Trees,
): Promise<TrialRepository> {
  const refs = new Map<string, string>();
  const mirror = await Mirror.open({ path, searchPath: from.searchPath }, inMemoryRemote(refs));
  const harness = await editTree(from, undefined, [
    folder(HARNESS, (await resolve(from, `${control}:${HARNESS}`)) ?? ''),
  ]);
  await copyTrees(from, mirror, [seed, head, harness, ...(globalSkills ? [globalSkills] : [])]);
  async function start(branch: string, tree: string, parent?: string): Promise<Source['base']> {
    const sha = await writeCommit(mirror, { tree, parent, message: `Start ${branch}` });
    refs.set(`refs/heads/${branch}`, sha);
    return { sha, branch };
  }
  const base = await start('main', seed);
  if (tag) await git(mirror, ['update-ref', `refs/tags/${tag}`, await writeTag(mirror, tag, base.sha)]);
  const source: Source = {
    ...{ type: 'pr', id: '1', subject: 'pr-1', url: '', isFork: false, isSealed: true, base, trunk: base },
    head: { ...(await start('feature', head, base.sha)), ref: 'refs/heads/feature' },
    control: await start('lathe', harness),
    globalSkills,
  };
  return { mirror, source };
}

/** A remote that is only a list of the mirror's own commits. Its tags are the mirror's. */
function inMemoryRemote(refs: Map<string, string>): Transport {
  return {
    async fetchRef(dir, ref, into) {
      const sha = refs.get(ref);
      if (sha) await git(dir, ['update-ref', into, sha]);
      return sha !== undefined;
    },
    fetchTags: async () => {},
    async pushBranch(_, { branch, to }) {
      refs.set(`refs/heads/${branch}`, to);
      return { accepted: true };
    },
  };
}
