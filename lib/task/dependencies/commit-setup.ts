import type { Policy } from '../../domain/policy/policy.ts';
import { hasContent } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Manifests } from '../projects/manifests.ts';
import { readManifests } from '../projects/read-manifests.ts';
import { type InstallPlan, installPlanFor } from './install-plan.ts';

/** How a commit is set up, going by its files alone. */
export interface CommitSetup {
  commit: string;
  tracked: TreeEntry[];
  manifests: Manifests;
  installPlan: InstallPlan;
  /** The same for two commits, if the setup of one serves the other. */
  fingerprint: string;
}

/** Reads from the mirror how a commit is set up. */
export async function readCommitSetup(
  { mirror, policy }: { mirror: GitDir; policy: Pick<Policy, 'setup'> },
  commit: string,
): Promise<CommitSetup> {
  const tracked = await listTree(mirror, commit);
  const entries = new Map(tracked.map((entry) => [pathText(entry.path), entry]));
  const manifests = await readManifests(mirror, commit, tracked);
  const installPlan = installPlanFor(policy.setup, manifests);
  // An install may build or copy any file of a submodule.
  const ofSubmodules = [...entries].flatMap(([path, entry]) =>
    path === '.gitmodules' || !hasContent(entry) ? path : [],
  );
  const inputs = [...installPlan.inputs, ...ofSubmodules].map((path) => [path, entries.get(path)?.id]);
  return {
    commit,
    tracked,
    manifests,
    installPlan,
    fingerprint: JSON.stringify([policy.setup, installPlan.commands, inputs]),
  };
}
