import { Job, type Worker, type WorkerOptions } from 'bullmq';
import { KEYS } from '../lib/infra/redis/keys.ts';
import { repeat } from '../lib/util/repeat.ts';
import type { WorkerContext } from './context.ts';

export interface HeldSignal {
  groupSignal: Job;
  /** Of its lock. */
  token: string;
}

/** `keepLease` and `recoverAbandoned` stand in for BullMQ's own renewal and its check for stalled jobs. */
export function queueOptions({ store, settings }: WorkerContext): WorkerOptions {
  return {
    connection: store.redis,
    prefix: KEYS.queues,
    lockDuration: settings.leaseMs,
    skipLockRenewal: true,
    skipStalledCheck: true,
  };
}

/** Renews a signal's lock for as long as `work` takes. */
export function keepLease<T>(
  { store, settings: { leaseMs }, log }: WorkerContext,
  { groupSignal, token }: HeldSignal,
  work: () => Promise<T>,
): Promise<T> {
  const over = new AbortController();
  const lease = { queue: groupSignal.queueName, jobId: groupSignal.id ?? '', token };
  const renewing = { log, until: over.signal, everyMs: leaseMs / 4 };
  // Most jobs are over before the first renewal is due.
  const first = setTimeout(repeat, renewing.everyMs, renewing, () =>
    store.jobGroups.leases.renew(lease, leaseMs),
  );
  return work().finally(() => {
    clearTimeout(first);
    over.abort();
  });
}

/** Gives the signals of dead workers out again, until this one stops. */
export function recoverAbandoned(
  { store, settings: { leaseMs }, log, stopping }: WorkerContext,
  worker: Worker,
): Promise<void> {
  return repeat({ log, until: stopping, everyMs: leaseMs / 4 }, async () => {
    for (const { jobId, token } of await store.jobGroups.leases.takeAbandoned(worker.name, leaseMs))
      await (await Job.fromId(worker, jobId))?.moveToWait(token);
  });
}
