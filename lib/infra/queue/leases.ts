import { randomUUID } from 'node:crypto';
import { DelayedError, Job, Worker } from 'bullmq';
import { repeat } from '../../util/repeat.ts';
import { IN_GRACE, KEYS } from '../redis/keys.ts';
import type { QueueContext } from './context.ts';
import type { QueueName } from './jobs.ts';

/** A lock that has run out is still its holder's, until the signal is taken back. */
const RENEW = `
local queue, id, token, ms = unpack(ARGV)
local lock = queue .. id .. ':lock'
local holder = redis.call('GET', lock)
if holder ~= token and (holder or not redis.call('LPOS', queue .. 'active', id)) then return 0 end
redis.call('SET', lock, token, 'PX', ms)
return 1`;

/** `stc` is BullMQ's `stalledCounter`. */
const LOCK_ABANDONED = `
local queue, token, ms = unpack(ARGV)
local ids = {}
if ${IN_GRACE} then return ids end
for _, id in ipairs(redis.call('LRANGE', queue .. 'active', 0, -1)) do
  if redis.call('SET', queue .. id .. ':lock', token, 'PX', ms, 'NX') then
    redis.call('HINCRBY', queue .. id, 'stc', 1)
    ids[#ids + 1] = id
  end
end
return ids`;

/** The right to work on a group: the lock on its signal. Whoever has the token has the lease. */
export interface Lease {
  /** Named for the group. */
  signal: Job;
  token: string;
}

/** Works on so many groups at once. `work` gives the time to wait, if the group is to be tried again. */
interface Consumer {
  concurrency: number;
  work(lease: Lease): Promise<number | undefined>;
}

/**
 * One worker's leases on one queue. It renews BullMQ's locks and takes abandoned ones back itself: BullMQ
 * cannot renew a lock that has run out, and after an outage of Redis would take every job for stalled.
 */
export class Leases {
  readonly #context: QueueContext;
  readonly #worker: Worker;
  /** Of the queue's keys. */
  readonly #prefix: string;

  /** Without a consumer, leases are taken one by one. */
  constructor(context: QueueContext, queue: QueueName, consumer?: Consumer) {
    const { redis, leaseMs, log, stopping } = context;
    this.#context = context;
    this.#prefix = `${KEYS.queues}:${queue}:`;
    this.#worker = new Worker(
      queue,
      consumer && ((signal, token = '') => this.#consume(consumer, { signal, token })),
      {
        connection: redis,
        prefix: KEYS.queues,
        concurrency: consumer?.concurrency ?? 1,
        lockDuration: leaseMs,
        skipLockRenewal: true,
        skipStalledCheck: true,
      },
    ).on('error', (err) => log.warn({ err, queue }, 'A queue could not reach Redis, or update a job there'));
    void repeat({ log, until: stopping, everyMs: leaseMs / 4 }, () => this.#recoverAbandoned());
  }

  /** Undefined if no group is waiting. */
  async take(): Promise<Lease | undefined> {
    const token = randomUUID();
    const signal = await this.#worker.getNextJob(token);
    return signal && { signal, token };
  }

  /** Takes on another worker's lease. Undefined if that is lost. */
  async accept(jobId: string, token: string): Promise<Lease | undefined> {
    const signal = await Job.fromId(this.#worker, jobId);
    return signal && (await this.#renew({ signal, token })) ? { signal, token } : undefined;
  }

  /** Renews the lease for as long as `work` takes. */
  keep<T>(lease: Lease, work: () => Promise<T>): Promise<T> {
    const { log, leaseMs } = this.#context;
    const over = new AbortController();
    const renewing = { log, until: over.signal, everyMs: leaseMs / 4 };
    // Most jobs are over before the first renewal is due.
    const first = setTimeout(repeat, renewing.everyMs, renewing, () => this.#renew(lease));
    return work().finally(() => {
      clearTimeout(first);
      over.abort();
    });
  }

  /** For any worker to take. */
  async giveBack({ signal, token }: Lease): Promise<void> {
    await signal.moveToWait(token);
  }

  /** With a delay, the group is given out again after it. */
  async end({ signal, token }: Lease, delayMs: number | undefined): Promise<void> {
    if (delayMs === undefined) await signal.moveToCompleted(null, token, false);
    else await signal.moveToDelayed(Date.now() + delayMs, token);
  }

  /** Waits for the consumer's jobs, unless it is forced. */
  close(isForced = false): Promise<void> {
    return this.#worker.close(isForced);
  }

  async #consume({ work }: Consumer, lease: Lease): Promise<void> {
    const delayMs = await this.keep(lease, () => work(lease));
    if (delayMs === undefined) return;
    await this.end(lease, delayMs);
    throw new DelayedError();
  }

  async #renew({ signal, token }: Lease): Promise<boolean> {
    const { redis, leaseMs } = this.#context;
    return (await redis.eval(RENEW, 0, this.#prefix, signal.id ?? '', token, leaseMs)) === 1;
  }

  /** Gives out again the groups whose leases ran out although their holders could have reached Redis. */
  async #recoverAbandoned(): Promise<void> {
    const { redis, leaseMs } = this.#context;
    const token = randomUUID();
    const ids = (await redis.eval(LOCK_ABANDONED, 0, this.#prefix, token, leaseMs)) as string[];
    for (const id of ids) await (await Job.fromId(this.#worker, id))?.moveToWait(token);
  }
}
