import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { IN_GRACE } from '../redis/grace.ts';
import { KEYS } from '../redis/keys.ts';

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

/** Whoever has the token of a signal's lock has its group. */
export interface Lease {
  queue: string;
  jobId: string;
  token: string;
}

/**
 * The locks on BullMQ's active jobs. BullMQ itself cannot renew one that has run out, and takes the job
 * for stalled. After an outage of Redis, that would be every job of every healthy worker.
 */
export class Leases {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** False if the lease is lost. */
  async renew({ queue, jobId, token }: Lease, forMs: number): Promise<boolean> {
    return (await this.#redis.eval(RENEW, 0, prefixOf(queue), jobId, token, forMs)) === 1;
  }

  /** Takes the leases that have run out although their holders could have reached Redis. */
  async takeAbandoned(queue: string, forMs: number): Promise<Lease[]> {
    const token = randomUUID();
    const ids = (await this.#redis.eval(LOCK_ABANDONED, 0, prefixOf(queue), token, forMs)) as string[];
    return ids.map((jobId) => ({ queue, jobId, token }));
  }
}

function prefixOf(queue: string): string {
  return `${KEYS.queues}:${queue}:`;
}
