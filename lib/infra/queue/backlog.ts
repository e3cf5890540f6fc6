import type { Redis } from 'ioredis';
import { KEYS } from '../redis/keys.ts';
import { JOBS } from './jobs.ts';

/** For each queue, how many of its groups have a job that waits or runs. */
export async function countBusyGroups(redis: Redis): Promise<Record<string, number>> {
  const counts = Object.keys(JOBS).map(async (queue) => [queue, await redis.scard(KEYS.busyGroups(queue))]);
  return Object.fromEntries(await Promise.all(counts));
}
