import type { Policy } from '../../domain/policy/policy.ts';
import { hasContent } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import { type InstallPlan, installPlanFor, isManifest } from './install-plan.ts';

/** How a commit is set up, going by its files alone. */
export interface CommitSetup {
  commit: string;
  tracked: TreeEntry[];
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
  const wanted = [...entries.keys()].filter(
    (path) => isManifest(path) && !/[\r\n]/.test(path) && hasContent(entries.get(path)),
  );
  // By path, so that a link is followed.
  const names = wanted.map((path) => `${commit}:${path}`);
  const contents = await readFiles(mirror, names);
  const texts = new Map(wanted.map((path, index) => [path, contents[index]?.toString() ?? '']));
  const installPlan = installPlanFor(policy.setup, { paths: new Set(entries.keys()), texts });
  // An install may build or copy any file of a submodule.
  const ofSubmodules = [...entries].flatMap(([path, entry]) =>
    path === '.gitmodules' || !hasContent(entry) ? path : [],
  );
  const inputs = [...installPlan.inputs, ...ofSubmodules].map((path) => [path, entries.get(path)?.id]);
  return {
    commit,
    tracked,
    installPlan,
    fingerprint: JSON.stringify([policy.setup, installPlan.commands, inputs]),
  };
}
