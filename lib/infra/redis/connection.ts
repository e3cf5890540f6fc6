import { Redis, type RedisOptions } from 'ioredis';
import { backOffMs } from '../../util/back-off.ts';
import { UserError } from '../../util/user-error.ts';

export type RedisAddress = { url: string } | { socketPath: string };

/** What ioredis takes for: connect anew, and send the command again. */
const RESEND = 2;

/** How long a connection's commands wait for Redis. */
export type Patience = 'fail-fast' | 'slow' | 'wait';

/**
 * A webhook has ten seconds, so intake must learn at once that Redis is away. A worker has work under way
 * that must not be lost, so it waits. A backup gives up when Redis is away, but its commands take long.
 */
const PATIENCE: Record<Patience, RedisOptions> = {
  'fail-fast': { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 5000 },
  slow: { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 600_000 },
  wait: { maxRetriesPerRequest: null, reconnectOnError: (error) => isDemoted(error) && RESEND },
};

export async function connectRedis(
  address: RedisAddress,
  patience: Patience,
  onError: (error: Error) => void,
): Promise<Redis> {
  const options = { ...PATIENCE[patience], lazyConnect: true };
  const redis =
    'url' in address ? new Redis(address.url, options) : new Redis({ ...options, path: address.socketPath });
  const failure = new Promise<never>((_, reject) => redis.once('error', reject));
  try {
    await Promise.race([failure, redis.connect()]);
  } catch (error) {
    redis.disconnect();
    const where = 'url' in address ? `${new URL(address.url).host} (REDIS_URL)` : address.socketPath;
    const { message, code } = error as NodeJS.ErrnoException;
    throw new UserError(`Cannot use Redis at ${where}: ${message || code}`);
  }
  return redis.on('error', onError);
}

/** After a failover, the old primary keeps its clients and refuses their writes. */
function isDemoted({ message }: Error): boolean {
  return message.includes('READONLY');
}

/** Left to itself, ioredis waits up to 5 seconds between tries. */
export function reconnectWithin(redis: Redis, ms: number): void {
  redis.options.retryStrategy = (tries): number => backOffMs(tries, { firstMs: 50, longestMs: ms });
}
