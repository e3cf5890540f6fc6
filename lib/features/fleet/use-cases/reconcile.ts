import type { Context } from '../../../requests/context.ts';
import { deathOf, orphaned } from '../sprite-state.ts';
import { endOperation, failure } from './endings.ts';

type Parts = Pick<Context, 'store' | 'now'>;

/** Retires every worker whose heartbeat has stopped, and gives their ids. Any number of workers may do this at once. */
export async function retireDeadWorkers(context: Parts): Promise<string[]> {
  const { workerRegistry } = context.store;
  // Read before the heartbeats, so that a worker that is just starting is not among them.
  const owners = [...(await workerRegistry.sprites()), ...(await workerRegistry.inboxes.assignments())];
  const known = new Set([
    ...(await workerRegistry.workerIds()),
    ...owners.flatMap(({ worker }) => worker ?? []),
  ]);
  const live = await workerRegistry.liveWorkers();
  // Whoever asks is a worker, and alive: if not even it shows, Redis has been away.
  if (live.length === 0 || (await workerRegistry.isInGrace())) return [];
  const dead = [...known].filter((id) => !live.some((worker) => worker.id === id));
  for (const id of dead) await retire(context, id, deathOf(id));
  return dead;
}

/** Fails a worker's operations, and drops its Sprites or leaves them cold. An orderly stop has no `error`. */
export async function retire(context: Parts, workerId: string, error?: string): Promise<void> {
  const { workerRegistry } = context.store;
  for (const { name, worker } of await workerRegistry.sprites()) {
    if (worker !== workerId) continue;
    await workerRegistry.update(name, context.now(), (sprite) =>
      sprite?.worker === workerId ? orphaned(sprite, error) : sprite,
    );
  }
  const ending = failure('UNAVAILABLE', error ?? `Its worker ${workerId} was stopped.`);
  for (const { intentId, worker } of await workerRegistry.inboxes.assignments()) {
    if (worker === workerId) await endOperation(context, intentId, ending);
  }
  await workerRegistry.unregister(workerId);
}

export async function reconcileFleet(context: Parts): Promise<{ workers: string[]; retired: string[] }> {
  const { workerRegistry } = context.store;
  const retired = await retireDeadWorkers(context);
  const workers = (await workerRegistry.liveWorkers()).map(({ id }) => id);
  for (const id of workers) await workerRegistry.inboxes.send(id, { kind: 'reconcile' });
  return { workers, retired };
}
