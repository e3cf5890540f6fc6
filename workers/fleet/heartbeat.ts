import { hostname } from 'node:os';
import { retire } from '../../lib/features/fleet/use-cases/reconcile.ts';
import { repeat } from '../../lib/util/repeat.ts';
import type { WorkerContext } from '../context.ts';

export interface Heartbeat {
  /** An extra beat, to show a change at once. */
  beat(): Promise<void>;
  /** Gives up the worker's Sprites. */
  close(): Promise<void>;
}

/** Puts this worker on the registry, without whatever it had there before a crash. */
export async function startHeartbeat(context: WorkerContext): Promise<Heartbeat> {
  const { store, resources, settings, log, now, draining } = context;
  const { workerId: id } = resources;
  const { concurrency, leaseMs } = settings;
  const beat = async (isFirst = false): Promise<void> =>
    store.workerRegistry.beat(
      {
        id,
        host: hostname(),
        concurrency,
        sandbox: resources.sandboxes.kind,
        isDraining: draining.aborted,
        // A disk that cannot be read must not stop the heartbeat.
        isDiskShort: await resources.reconciler.isDiskShort().catch(() => true),
        unsavedRuns: await resources.unsaved.runIds().catch(() => []),
        seenAt: now().toISOString(),
      },
      leaseMs,
      { isFirst },
    );

  await retire(context, id, `Its worker ${id} was restarted.`);
  await beat(true);
  // It outlasts `stopping`: work that is being interrupted is not a dead worker's.
  const done = new AbortController();
  const beating = repeat({ log, until: done.signal, everyMs: leaseMs / 4 }, beat);
  return {
    beat,
    async close(): Promise<void> {
      done.abort();
      await beating;
      await retire(context, id);
      await store.workerRegistry.stopBeating(id);
      await store.workerRegistry.unregister(id);
    },
  };
}
