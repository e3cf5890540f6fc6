import { setTimeout as delay } from 'node:timers/promises';
import { isListening } from '../../util/processes.ts';
import {
  claimRedisFolder,
  FolderTaken,
  type Owner,
  PATIENCE_MS,
  privateRedisSocket,
} from './private-redis-folder.ts';
import { adoptOrLaunch, type RedisServer } from './private-redis-server.ts';

interface PrivateRedisOptions {
  dataDir: string;
  searchPath: string;
  /** Called once if Redis died and could not be started again. */
  onLost?: (error: Error) => void;
}

interface PrivateRedis {
  socketPath: string;
  /** Ends Redis and frees the data folder. Safe to call again. */
  stop(): Promise<void>;
}

/** Keeps one Redis running in `<dataDir>/redis`, for this process alone, until `stop`. */
export async function startPrivateRedis(
  options: PrivateRedisOptions,
  owner: Owner = 'server',
): Promise<PrivateRedis> {
  const folder = await claimRedisFolder(options.dataDir, owner);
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

/** For a command: the Redis of the server that is running, or else one that runs until `stop`. */
export async function visitPrivateRedis(options: PrivateRedisOptions): Promise<PrivateRedis> {
  const socketPath = privateRedisSocket(options.dataDir);
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(50)) {
    try {
      return await startPrivateRedis(options, 'command');
    } catch (error) {
      if (!(error instanceof FolderTaken && error.owner === 'server')) throw error;
    }
    // The server may be just starting or stopping. If its Redis stays away, connecting says so.
    if ((await isListening(socketPath)) || Date.now() > deadline) return { socketPath, stop: async () => {} };
  }
}
