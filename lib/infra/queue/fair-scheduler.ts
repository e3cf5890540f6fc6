import type { Job, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { PREFIX } from '../redis/keys.ts';

/** By repository: a number that rises each time that any gets a run. */
const SERVED = `${PREFIX}:served`;

/** Serves the repositories of the `runs` queue in rotation, so that one with many requests holds up no other. */
export class FairScheduler {
  readonly #redis: Redis;
  readonly #queue: Queue;

  constructor(redis: Redis, queue: Queue) {
    this.#redis = redis;
    this.#queue = queue;
  }

  /** Puts first the oldest signal of the repository that has gone longest without a run. */
  async bringNextForward(): Promise<void> {
    const waiting: (Job | undefined)[] = await this.#queue.getWaiting();
    // One that another worker finishes meanwhile comes as undefined.
    const [first, ...others] = waiting.filter((signal) => signal !== undefined);
    if (!first || others.length === 0) return;
    const served = await this.#redis.hgetall(SERVED);
    const lastRunOf = ({ name }: Job): number => Number(served[repositoryOf(name)] ?? 0);
    const next = others.reduce(
      (best, signal) => (lastRunOf(signal) < lastRunOf(best) ? signal : best),
      first,
    );
    if (next !== first) await next.changePriority({ lifo: true });
  }

  async noteServed(group: string): Promise<void> {
    await this.#redis.hset(SERVED, repositoryOf(group), await this.#redis.hincrby(SERVED, 'last', 1));
  }
}

function repositoryOf(group: string): string {
  return group.split('-', 1)[0] ?? '';
}
