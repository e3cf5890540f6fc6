import type { Redis } from 'ioredis';
import type { z } from 'zod';
import { type RedisCommand, writeIf } from './atomic.ts';
import type { KeyWatcher } from './key-watcher.ts';

/** One value in a stream. */
export interface Entry<T> {
  /** Redis's own: milliseconds, a dash and a count. */
  id: string;
  at: Date;
  value: T;
}

interface StreamShape<T> {
  key: string;
  schema: z.ZodType<T>;
  /** Older entries are dropped. */
  maxLength: number;
  /** Counted from the last entry. Without it, the stream stays. */
  keptSeconds?: number;
}

/** Comes before every entry. */
export const STREAM_START = '0-0';
export const STREAM_ID: RegExp = /^\d{1,15}-\d{1,15}$/;

const BATCH = 500;

/** A bounded log that any process can add to, and any process can follow from where it left off. */
export class Stream<T> {
  readonly #redis: Redis;
  readonly #watcher: KeyWatcher;
  readonly #shape: StreamShape<T>;

  constructor(redis: Redis, watcher: KeyWatcher, shape: StreamShape<T>) {
    this.#redis = redis;
    this.#watcher = watcher;
    this.#shape = shape;
  }

  /** For adding as part of another write. */
  commandsToAdd(...values: T[]): RedisCommand[] {
    const { key, maxLength, keptSeconds } = this.#shape;
    return [
      ...values.map((value) => ['XADD', key, 'MAXLEN', maxLength, '*', 'json', JSON.stringify(value)]),
      ...(keptSeconds ? [['EXPIRE', key, keptSeconds]] : []),
    ];
  }

  async add(...values: T[]): Promise<void> {
    await writeIf(this.#redis, [], this.commandsToAdd(...values));
  }

  /** Oldest first. */
  async read(after: string = STREAM_START, limit: number = this.#shape.maxLength): Promise<Entry<T>[]> {
    const entries = await this.#redis.xrange(this.#shape.key, `(${after}`, '+', 'COUNT', limit);
    return entries.map(([id, [, json = '']]) => ({
      id,
      at: new Date(Number.parseInt(id, 10)),
      value: this.#shape.schema.parse(JSON.parse(json)),
    }));
  }

  async lastId(): Promise<string> {
    const [last] = await this.#redis.xrevrange(this.#shape.key, '+', '-', 'COUNT', 1);
    return last?.[0] ?? STREAM_START;
  }

  /** Ends when the signal aborts. */
  async *follow(after: string, signal: AbortSignal): AsyncGenerator<Entry<T>> {
    for (let last = after; !signal.aborted; ) {
      const entries = await this.#watcher.waitFor([this.#shape.key], signal, async () => {
        const unread = await this.read(last, BATCH);
        return unread.length > 0 && unread;
      });
      yield* entries ?? [];
      last = entries?.at(-1)?.id ?? last;
    }
  }
}
