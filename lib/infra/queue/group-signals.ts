import { type JobsOptions, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { KEYS } from '../redis/keys.ts';
import { LATER } from './jobs.ts';

const BURST_MS = 10;

/**
 * One BullMQ queue, whose jobs carry only the name of a lane. Nobody waits for one to be sent: the lane's
 * job is safe already, and a sweep makes up for a wake-up that is lost.
 */
export class WakeUps {
  readonly queue: Queue;
  readonly #onError: (error: Error) => void;
  readonly #gathered = new Set<string>();
  #burst?: NodeJS.Timeout;

  constructor(name: string, redis: Redis, onError: (error: Error) => void) {
    this.queue = new Queue(name, { connection: redis, prefix: KEYS.queues }).on('error', onError);
    this.#onError = onError;
  }

  send(lane: string): void {
    this.queue.add(lane, {}, optionsFor(lane)).catch(this.#onError);
  }

  /** The first of a burst goes at once. The rest go in batches, which Redis syncs to disk once each. */
  sendSoon(lane: string): void {
    this.#gathered.add(lane);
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

function optionsFor(lane: string): JobsOptions {
  return {
    deduplication: { id: lane, keepLastIfActive: true },
    // BullMQ takes every job that has no priority before any that has one.
    priority: lane.startsWith(LATER) ? 1 : undefined,
    removeOnComplete: true,
    removeOnFail: true,
  };
}
