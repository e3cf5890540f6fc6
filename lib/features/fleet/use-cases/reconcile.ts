import type { Context } from '../../../requests/context.ts';
import { deathOf, orphaned } from '../sprite-state.ts';
import { endOperation, failure } from './endings.ts';

type Parts = Pick<Context, 'store' | 'now'>;

/** Retires every worker whose heartbeat has stopped, and gives their ids. Any number of workers may do this at once. */
export async function retireDeadWorkers(context: Parts): Promise<string[]> {
  const { roster } = context.store;
  // Read before the heartbeats, so that a worker that is just starting is not among them.
  const owners = [...(await roster.sprites()), ...(await roster.inboxes.assignments())];
  const known = new Set([...(await roster.workerIds()), ...owners.flatMap(({ worker }) => worker ?? [])]);
  const live = await roster.liveWorkers();
  // Whoever asks is a worker, and alive: if not even it shows, Redis has been away.
  if (live.length === 0 || (await roster.isInGrace())) return [];
  const dead = [...known].filter((id) => !live.some((worker) => worker.id === id));
  for (const id of dead) await retire(context, id, deathOf(id));
  return dead;
}

/** Fails a worker's operations, and drops its Sprites or leaves them cold. An orderly stop has no `error`. */
export async function retire(context: Parts, workerId: string, error?: string): Promise<void> {
  const { roster } = context.store;
  for (const { name, worker } of await roster.sprites()) {
    if (worker !== workerId) continue;
    await roster.update(name, context.now(), (sprite) =>
      sprite?.worker === workerId ? orphaned(sprite, error) : sprite,
    );
  }
  const ending = failure('UNAVAILABLE', error ?? `Its worker ${workerId} was stopped.`);
  for (const { intentId, worker } of await roster.inboxes.assignments()) {
    if (worker === workerId) await endOperation(context, intentId, ending);
  }
  await roster.strikeOff(workerId);
}

export async function reconcileFleet(context: Parts): Promise<{ workers: string[]; retired: string[] }> {
  const { roster } = context.store;
  const retired = await retireDeadWorkers(context);
  const workers = (await roster.liveWorkers()).map(({ id }) => id);
  for (const id of workers) await roster.inboxes.send(id, { kind: 'reconcile' });
  return { workers, retired };
}
