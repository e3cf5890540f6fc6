import { type Files, writeCommit } from '../git/commits.ts';
import { followBranches } from '../pulls.ts';
import type { Simulation } from '../simulation.ts';
import type { Repository } from '../state.ts';

export interface PushOptions {
  by: string;
  files: Files;
  message?: string;
  /** The branch or commit to build on. By default the branch's tip, or the default branch for a new one. */
  from?: string;
  /** Allows history to be rewritten. Without `from` or `orphan`, the new commit replaces the tip. */
  force?: boolean;
  orphan?: boolean;
}

async function startingPoint(
  { git, defaultBranch }: Repository,
  ref: string,
  { from, force, orphan }: PushOptions,
): Promise<{ parent?: string; tree?: string }> {
  if (orphan) return {};
  const tip = from === undefined ? await git.resolve(ref) : undefined;
  if (tip && force) return { parent: await git.resolve(`${tip}^`), tree: await git.resolve(`${tip}^{tree}`) };
  const start = from ?? `refs/heads/${defaultBranch}`;
  const parent = tip ?? git.refs().get(start) ?? (await git.resolve(`${start}^{commit}`));
  if (!parent) throw new Error(`There is no commit "${from ?? defaultBranch}" to start from.`);
  return { parent };
}

/** One commit by a person. Resolves once the webhooks that it causes have been answered. */
export async function pushCommit(
  simulation: Simulation,
  repository: Repository,
  ref: string,
  options: PushOptions,
): Promise<string> {
  const { by, files, force } = options;
  // Naming the ref keeps the same change on two branches from being the same commit.
  const message =
    options.message ?? `${force ? 'Rewrite' : 'Update'} ${ref.replace(/^refs\/(heads\/)?/, '')}`;
  const { sha, announced } = await repository.git.exclusively(async () => {
    const start = await startingPoint(repository, ref, options);
    const sha = await writeCommit(repository.git, { ref, author: by, message, files, force, ...start });
    return { sha, announced: await followBranches(simulation, repository, by) };
  });
  simulation.world.notify();
  await Promise.all(announced.map(({ delivered }) => delivered));
  return sha;
}
