import { claimRedisFolder } from './private-redis-folder.ts';
import { adoptOrLaunch, type RedisServer } from './private-redis-server.ts';

export { privateRedisSocket } from './private-redis-folder.ts';

export interface PrivateRedisOptions {
  dataDir: string;
  searchPath: string;
  /** Called once if Redis died and could not be started again. */
  onLost?: (error: Error) => void;
}

export interface PrivateRedis {
  socketPath: string;
  /** Ends Redis and frees the data folder. Safe to call again. */
  stop(): Promise<void>;
}

/** Keeps one Redis running in `<dataDir>/redis`, for this process alone, until `stop`. */
export async function startPrivateRedis(options: PrivateRedisOptions): Promise<PrivateRedis> {
  const folder = await claimRedisFolder(options.dataDir);
  let current: Promise<RedisServer> = adoptOrLaunch(folder, options.searchPath);
  let stopped: Promise<void> | undefined;

  async function keepRunning(): Promise<void> {
    for (;;) {
      await (await current).gone;
      if (stopped) return;
      current = adoptOrLaunch(folder, options.searchPath);
    }
  }

  async function shutDown(): Promise<void> {
    try {
      const server = await current.catch(() => undefined);
      await server?.shutDown();
    } finally {
      await folder.release();
    }
  }

  try {
    await current;
  } catch (error) {
    await folder.release();
    throw error;
  }
  keepRunning().catch((error: Error) => options.onLost?.(error));
  return { socketPath: folder.socketPath, stop: () => (stopped ??= shutDown()) };
}
