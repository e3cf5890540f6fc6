import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../../infra/git/change.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { hasCommit } from '../../../infra/git/objects.ts';
import { type CommitSetup, readCommitSetup } from '../../dependencies/commit-setup.ts';
import { MODES } from '../modes.ts';
import type { Task } from '../task.ts';
import { methodFor } from './method.ts';
import { prepare } from './prepare.ts';
import type { PreparedCheckout } from './prepared.ts';

/** `cached` was worked out while the request waited, and is used if nothing has changed since. */
export async function prepareCheckout(
  task: Task,
  mirror: Mirror,
  {
    earlierWork,
    ignored,
    cached,
  }: { earlierWork?: Change; ignored?: string; cached?: PreparedCheckout } = {},
): Promise<PreparedCheckout> {
  const { source, mode, runId, plan, workflow, policy } = task;
  const { tree, followsWorkflow, endsAs } = MODES[mode];
  const earlier = { change: earlierWork, ignored };
  // A run has no id until it is approved, and only the harness agent's boundary depends on that.
  const basis = [source, mode, tree === 'code' || runId, plan?.workflow, workflow, policy, earlier];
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
  await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
  return Promise.all(
    [...new Set([trunk.sha, head.sha])].map((commit) => readCommitSetup({ mirror, policy }, commit)),
  );
}

async function isHeldBy(mirror: Mirror, { prepared: { checkout } }: PreparedCheckout): Promise<boolean> {
  return checkout.mirror === mirror && hasCommit(mirror, checkout.commit);
}
