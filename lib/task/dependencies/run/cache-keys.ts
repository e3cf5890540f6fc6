import { mergeBase, treeOf } from '../../../infra/git/objects.ts';
import { sha256 } from '../../../util/digest.ts';
import type { Check } from '../../checks/check.ts';
import { identityOf } from '../../toolchains/toolchain.ts';
import type { Codebase } from '../codebase.ts';
import { contentState } from '../content.ts';
import type { InstallContext, InstallRequest } from '../install.ts';
import type { Prerequisites } from './prerequisites.ts';
import type { Trust } from './trust.ts';

/** It changes when what a cached setup holds does. */
const SETUP_FORMAT = 6;
/** It changes when the way that tests are named does. */
const BASELINE_FORMAT = 2;

/** What the parts of one run share. */
export interface RunFacts {
  settings: InstallContext['settings'];
  codebase: Codebase;
  prerequisites: Prerequisites;
  trust: Trust;
}

/** Of all that a setup's result depends on. With `tree`, that is the whole source and not just the manifests. */
export async function setupKey(
  { settings, codebase, prerequisites, trust }: RunFacts,
  request: Pick<InstallRequest, 'commitSetup' | 'toolchain' | 'services' | 'sandbox' | 'credentials'>,
  tree: string | undefined,
): Promise<string> {
  const { mirror, refs, secrets } = codebase;
  const { commit, fingerprint, installPlan } = request.commitSetup;
  const facts = [
    [SETUP_FORMAT, mirror.path, fingerprint, tree, await trust.sharingOf(commit)],
    [identityOf(request.toolchain), await prerequisites.toolchains.onWorker(installPlan.mayCall)],
    [request.sandbox.paths, settings.setup.env, request.services.identity],
    [request.credentials, settings.setup.credentials, settings.setup.named, secrets?.revision],
    installPlan.readsTags && refs?.tags,
    ...(await contentState(codebase, commit)),
  ];
  return sha256(JSON.stringify(facts));
}

/** Of all that the outcome of these checks depends on. */
export async function baselineKey(
  { settings, codebase, prerequisites }: RunFacts,
  commit: string,
  checks: Check[],
): Promise<string> {
  const { mirror, policy, refs, secrets } = codebase;
  const { installPlan } = await prerequisites.setupOf(commit);
  const facts = [
    [BASELINE_FORMAT, mirror.path, await treeOf(mirror, commit), checks],
    // A check may read a version from the tags, or look only at what differs from the base.
    [refs?.tags, refs?.base && (await mergeBase(mirror, commit, refs.base.sha))],
    [policy.setup, policy.network, settings.setup.env, (await prerequisites.services.provide()).identity],
    [
      identityOf(await prerequisites.toolchainOf(commit)),
      await prerequisites.toolchains.onWorker(installPlan.mayCall),
    ],
    secrets?.revision,
    ...(await contentState(codebase, commit)),
  ];
  return sha256(JSON.stringify(facts));
}
