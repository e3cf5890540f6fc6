import { Redis } from 'ioredis';
import { KEYS } from './keys.ts';

/** What `lathe doctor` judges a Redis by. */
export interface RedisFacts {
  version?: string;
  evictionPolicy?: string;
  isAppendOnly: boolean;
  deadLetters: number;
}

const DEADLINE_MS = 5000;

/** Connects once to a URL or a socket path. Reads INFO, since hosted services forbid CONFIG. */
export async function inspectRedis(address: string): Promise<RedisFacts> {
  const redis = new Redis(address, {
    lazyConnect: true,
    retryStrategy: null,
    connectTimeout: DEADLINE_MS,
    commandTimeout: DEADLINE_MS,
  });
  // `connect` only says that the connection closed. The event says why.
  let cause: Error | undefined;
  redis.on('error', (error: Error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    const info = await redis.info();
    const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
    return {
      version: field('redis_version'),
      evictionPolicy: field('maxmemory_policy'),
      isAppendOnly: field('aof_enabled') === '1',
      deadLetters: await redis.llen(KEYS.deadLetters),
    };
  } catch (error) {
    // A new error, since ioredis's own holds the command that failed, and so the password.
    const { message, code } = (cause ?? error) as NodeJS.ErrnoException;
    throw new Error(message || code);
  } finally {
    // Disconnecting twice would leave a timer that keeps the process alive.
    if (redis.status !== 'end') redis.disconnect();
  }
}
