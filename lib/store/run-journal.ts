import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { KEYS, RETENTION_SECONDS } from './keys.ts';

const WRITE_IF_HOLDER = `
if redis.call('HGET', KEYS[1], 'holder') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
return 1`;

export class LeaseLost extends Error {
  override name = 'LeaseLost';

  constructor() {
    super('Another worker has taken over this run');
  }
}

/**
 * A run's saved progress. BullMQ's lock on the lane is the lease. A worker that lost it may not know yet,
 * so each new holder signs the journal, and from then on only its writes count.
 */
export class RunJournal {
  readonly #redis: Redis;
  readonly #key: string;
  readonly #signature: string = randomUUID();

  constructor(redis: Redis, runId: string) {
    this.#redis = redis;
    this.#key = KEYS.journal(runId);
  }

  async claim(): Promise<void> {
    await this.#redis.hset(this.#key, 'holder', this.#signature);
  }

  async isHeld(): Promise<boolean> {
    return (await this.#redis.hget(this.#key, 'holder')) === this.#signature;
  }

  async read(name: string): Promise<Buffer | undefined> {
    return (await this.#redis.hgetBuffer(this.#key, name)) ?? undefined;
  }

  async write(entries: Record<string, string | Buffer>): Promise<void> {
    const fields = Object.entries(entries).flat();
    if (!(await this.#redis.eval(WRITE_IF_HOLDER, 1, this.#key, this.#signature, ...fields)))
      throw new LeaseLost();
  }

  /** Only for a run that is archived: until then, this is the only copy of its work. */
  async startRetention(): Promise<void> {
    await this.#redis.expire(this.#key, RETENTION_SECONDS.journal);
  }
}
