import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../../infra/git/change.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { hasCommit } from '../../../infra/git/objects.ts';
import { type Survey, survey } from '../../dependencies/survey.ts';
import { MODES } from '../modes.ts';
import type { Task } from '../task.ts';
import { methodFor } from './method.ts';
import { prepare } from './prepare.ts';
import type { PreparedCheckout } from './prepared.ts';

/** `laid` is from while the request waited. It serves if nothing has changed since. */
export async function prepareCheckout(
  task: Task,
  mirror: Mirror,
  { earlierWork, ignored, laid }: { earlierWork?: Change; ignored?: string; laid?: PreparedCheckout } = {},
): Promise<PreparedCheckout> {
  const { source, mode, runId, plan, workflow, policy } = task;
  const { tree, followsWorkflow, endsAs } = MODES[mode];
  // A run has no id until it is approved, and only the harness agent's boundary depends on that.
  const basis = [
    source,
    mode,
    tree === 'code' || runId,
    plan?.workflow,
    workflow,
    policy,
    earlierWork,
    ignored,
  ];
  if (laid && isDeepStrictEqual(laid.basis, basis) && (await isHeldBy(mirror, laid))) return laid;
  return {
    basis,
    prepared: await prepare(task, mirror, { change: earlierWork, ignored }),
    method: followsWorkflow ? await methodFor(task, mirror) : undefined,
    surveys: followsWorkflow && !endsAs ? await surveysFor(task, mirror) : [],
  };
}

async function surveysFor({ source: { trunk, head }, policy }: Task, mirror: Mirror): Promise<Survey[]> {
  await mirror.obtain(trunk.sha, `refs/heads/${trunk.branch}`);
  return Promise.all([...new Set([trunk.sha, head.sha])].map((commit) => survey({ mirror, policy }, commit)));
}

async function isHeldBy(mirror: Mirror, { prepared: { checkout } }: PreparedCheckout): Promise<boolean> {
  return checkout.mirror === mirror && hasCommit(mirror, checkout.commit);
}
