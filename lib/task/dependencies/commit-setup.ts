import { hasContent } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Manifests } from '../projects/manifests.ts';
import { readManifests } from '../projects/read-manifests.ts';
import { type ToolPolicy, type Wanted, wantedBy } from '../toolchains/wants.ts';
import { type InstallPlan, installPlanFor } from './install-plan.ts';

/** How a commit is set up, going by its files alone. */
export interface CommitSetup {
  commit: string;
  tracked: TreeEntry[];
  manifests: Manifests;
  installPlan: InstallPlan;
  wanted: Wanted;
  /** The same for two commits, if the setup of one serves the other. */
  fingerprint: string;
}

/** Reads from the mirror how a commit is set up. */
export async function readCommitSetup(
  { mirror, policy }: { mirror: GitDir; policy: ToolPolicy },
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
  const wanted = wantedBy(policy, manifests, installPlan.projects);
  const versions = wanted.wants.flatMap(({ name, folder, range, asked }) =>
    asked ? [[name, folder, range]] : [],
  );
  return {
    commit,
    tracked,
    manifests,
    installPlan,
    wanted,
    fingerprint: JSON.stringify([policy.setup, installPlan.commands, versions, inputs]),
  };
}
