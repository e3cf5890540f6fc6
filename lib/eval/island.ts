import { isUtf8 } from 'node:buffer';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { normalise } from '../commands/markdown-ranges.ts';
import { type GitDir, GitError, git } from '../git/git.ts';
import { Mirror } from '../git/mirror.ts';
import { copyTree, readFiles, resolve, writeCommit } from '../git/objects.ts';
import type { Transport } from '../git/remote.ts';
import { editTree, folder } from '../git/trees.ts';
import { HARNESS } from '../harness/defaults.ts';
import type { Source } from '../task/task.ts';
import { faultyFixture } from './fixture.ts';

const BRANCHES = { base: 'main', head: 'feature', control: 'lathe' };

/** A repository that has one fixture's code and one harness, and no way to anything else. */
export interface Island {
  mirror: Mirror;
  source: Source;
  request: string;
}

export interface IslandSpec {
  name: string;
  /** Trees in the repository that it is made from. */
  fixture: string;
  harness: string;
  globalSkills?: string;
}

/**
 * A worktree would share the objects of the repository's later commits, and so the answer.
 * The island is deleted when the work ends.
 */
export async function onIsland<T>(
  from: GitDir,
  scratch: string,
  spec: IslandSpec,
  work: (island: Island) => Promise<T>,
): Promise<T> {
  const seed = await resolve(from, `${spec.fixture}:seed`);
  const [request, patch] = await readFiles(from, [
    `${spec.fixture}:task.md`,
    `${spec.fixture}:feature.patch`,
  ]);
  if (!seed) throw faultyFixture(spec.name, 'it has no seed/ folder');
  if (!request || !isUtf8(request) || request.includes(0))
    throw faultyFixture(spec.name, 'it needs a task.md, saved as UTF-8');
  // Setups are cached by this path, and one from later code could hold a build of the answer.
  const path = join(scratch, `${seed}.git`);
  const refs = new Map<string, string>();
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
  await remove();
  try {
    const mirror = await Mirror.open({ path, searchPath: from.searchPath }, nowhere(refs));
    const harness = await editTree(from, undefined, [
      folder(HARNESS, (await resolve(from, `${spec.harness}:${HARNESS}`)) ?? ''),
    ]);
    for (const tree of [seed, harness, spec.globalSkills]) if (tree) await copyTree(from, mirror, tree);
    const branch = async (
      role: keyof typeof BRANCHES,
      tree: string,
      parent?: string,
    ): Promise<Source['base']> => {
      const sha = await writeCommit(mirror, { tree, parent, message: `Start ${BRANCHES[role]}` });
      refs.set(`refs/heads/${BRANCHES[role]}`, sha);
      return { sha, branch: BRANCHES[role] };
    };
    const base = await branch('base', seed);
    const head = await branch('head', patch ? await patched(mirror, seed, patch, spec.name) : seed, base.sha);
    const source: Source = {
      ...{ type: 'pr', id: '1', subject: 'pr-1', url: '', isFork: false, base, trunk: base },
      head: { ...head, ref: `refs/heads/${head.branch}` },
      control: await branch('control', harness),
      globalSkills: spec.globalSkills,
    };
    return await work({ mirror, source, request: normalise(new TextDecoder().decode(request)).trim() });
  } finally {
    await remove();
  }
}

/** A remote that is only a list of the mirror's own commits. */
function nowhere(refs: Map<string, string>): Transport {
  return {
    async fetchRef(dir, ref, into) {
      const sha = refs.get(ref);
      if (sha) await git(dir, ['update-ref', into, sha]);
      return sha !== undefined;
    },
    async pushBranch(_, { branch, to }) {
      refs.set(`refs/heads/${branch}`, to);
      return { accepted: true };
    },
  };
}

async function patched(dir: GitDir, tree: string, patch: Buffer, name: string): Promise<string> {
  await git(dir, ['read-tree', tree]);
  await git(dir, ['apply', '--cached', '--allow-empty'], { input: patch }).catch((error: unknown) => {
    throw error instanceof GitError
      ? faultyFixture(name, `feature.patch does not apply to seed/ (${error.message})`)
      : error;
  });
  return git(dir, ['write-tree']);
}
