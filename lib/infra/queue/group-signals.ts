import { type JobsOptions, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { KEYS } from '../redis/keys.ts';
import { LATER } from './jobs.ts';

const BURST_MS = 10;

/**
 * One BullMQ queue, whose jobs carry only the name of a group. Nobody waits for one to be sent: the group's
 * job is safe already, and a sweep makes up for a signal that is lost.
 */
export class GroupSignals {
  readonly queue: Queue;
  readonly #onError: (error: Error) => void;
  readonly #gathered = new Set<string>();
  #burst?: NodeJS.Timeout;

  constructor(name: string, redis: Redis, onError: (error: Error) => void) {
    this.queue = new Queue(name, { connection: redis, prefix: KEYS.queues }).on('error', onError);
    this.#onError = onError;
  }

  send(group: string): void {
    this.queue.add(group, {}, optionsFor(group)).catch(this.#onError);
  }

  /** The first of a burst goes at once. The rest go in batches, which Redis syncs to disk once each. */
  sendSoon(group: string): void {
    this.#gathered.add(group);
    if (!this.#burst) void this.#flush();
  }

  async close(): Promise<void> {
    await this.#flush();
    await this.queue.close();
  }

  async #flush(): Promise<void> {
    const jobs = [...this.#gathered].map((name) => ({ name, data: {}, opts: optionsFor(name) }));
    this.#gathered.clear();
    this.#burst = jobs.length > 0 ? setTimeout(() => void this.#flush(), BURST_MS) : undefined;
    if (jobs.length > 0) await this.queue.addBulk(jobs).catch(this.#onError);
  }
}

function optionsFor(group: string): JobsOptions {
  return {
    deduplication: { id: group, keepLastIfActive: true },
    // BullMQ takes every job that has no priority before any that has one.
    priority: group.startsWith(LATER) ? 1 : undefined,
    removeOnComplete: true,
    removeOnFail: true,
  };
}
