import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { z } from 'zod';
import type { Guard, RedisCommand } from '../redis/atomic.ts';
import type { KeyWatcher } from '../redis/key-watcher.ts';
import { KEYS, RETENTION_SECONDS } from '../redis/keys.ts';
import type { JobGroups } from './job-groups.ts';
import type { Call } from './jobs.ts';

const OPEN = 'open';

/** A worker's answer to a call: a refusal, or a value. */
const Reply = z.union([z.object({ code: z.string(), error: z.string() }), z.object({ value: z.unknown() })]);
export type Reply = z.infer<typeof Reply>;

/** Lets a web process ask what only a worker knows: its runners, its ceilings, its mirrors. */
export class Calls {
  readonly #redis: Redis;
  readonly #watcher: KeyWatcher;
  readonly #jobGroups: JobGroups;

  constructor(redis: Redis, watcher: KeyWatcher, jobGroups: JobGroups) {
    this.#redis = redis;
    this.#watcher = watcher;
    this.#jobGroups = jobGroups;
  }

  /** Undefined if no worker replied in time, and then none will carry it out. */
  async ask(call: Call, waitMs: number): Promise<Reply | undefined> {
    const id = randomUUID();
    const key = KEYS.call(id);
    await this.#redis.set(key, OPEN, 'EX', RETENTION_SECONDS.call);
    await this.#jobGroups.addOnce({ queue: 'calls', group: id, job: { id, call } }, []);
    await this.#watcher.waitFor([key], AbortSignal.timeout(waitMs), async () => !(await this.isOpen(id)));
    const stored = await this.#redis.getdel(key);
    return stored === null || stored === OPEN ? undefined : Reply.parse(JSON.parse(stored));
  }

  async isOpen(id: string): Promise<boolean> {
    return (await this.#redis.get(KEYS.call(id))) === OPEN;
  }

  /** To be written with the call's effects, so that those happen only if its caller hears of them. */
  replying(id: string, reply: Reply): { guards: Guard[]; commands: RedisCommand[] } {
    const key = KEYS.call(id);
    return {
      guards: [{ read: ['GET', key], is: OPEN }],
      commands: [['SET', key, JSON.stringify(reply), 'KEEPTTL']],
    };
  }
}
