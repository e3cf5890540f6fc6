import { isDeepStrictEqual } from 'node:util';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { hasCommit } from '../../../infra/git/objects.ts';
import { type CommitSetup, readCommitSetup } from '../../dependencies/commit-setup.ts';
import { MODES } from '../modes.ts';
import type { Work } from '../progress.ts';
import type { Task } from '../task.ts';
import { methodFor } from './method.ts';
import { prepare } from './prepare.ts';
import type { PreparedCheckout } from './prepared.ts';

/** `soFar` is work to go on with. `cached` was worked out while the request waited, and is used if nothing has changed since. */
export async function prepareCheckout(
  task: Task,
  mirror: Mirror,
  soFar?: Work,
  cached?: PreparedCheckout,
): Promise<PreparedCheckout> {
  const { source, mode, runId, runner, plan, workflow, policy } = task;
  const { tree, followsWorkflow, endsAs } = MODES[mode];
  const earlier = { change: endsAs ? undefined : soFar?.change, ignored: soFar?.records.ignored };
  // A run has no id until it is approved, and only the harness agent's boundary depends on that.
  const basis = [source, mode, tree === 'code' || runId, runner, plan?.workflow, workflow, policy, earlier];
  if (cached && isDeepStrictEqual(cached.basis, basis) && (await isHeldBy(mirror, cached))) return cached;
  return {
    basis,
    prepared: await prepare(task, mirror, earlier),
    method: followsWorkflow ? await methodFor(task, mirror) : undefined,
    commitSetups: followsWorkflow && !endsAs ? await commitSetupsFor(task, mirror) : [],
  };
}

async function commitSetupsFor(
  { source: { trunk, head }, policy }: Task,
  mirror: Mirror,
): Promise<CommitSetup[]> {
  return Promise.all(
    [...new Set([trunk.sha, head.sha])].map((commit) => readCommitSetup({ mirror, policy }, commit)),
  );
}

async function isHeldBy(mirror: Mirror, { prepared: { checkout } }: PreparedCheckout): Promise<boolean> {
  return checkout.mirror === mirror && hasCommit(mirror, checkout.commit);
}
