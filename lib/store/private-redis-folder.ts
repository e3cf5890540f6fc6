import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmod, lstat, mkdir, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { join, resolve } from 'node:path';
import { lock } from 'proper-lockfile';
import { UserError } from '../config/user-error.ts';

export const REDIS_SOCKET = 'redis.sock';
const OWNER_SOCKET = 'owner.sock';
/** The limit on macOS; Linux allows four more. Node cuts a longer path short without a word. */
const MAX_SOCKET_PATH_BYTES = 103;

export interface RedisFolder {
  path: string;
  socketPath: string;
  release(): Promise<void>;
}

/** Where the private Redis of this data folder answers while Lathe runs. */
export function privateRedisSocket(dataDir: string): string {
  return join(shortPathTo(resolve(dataDir, 'redis')), REDIS_SOCKET);
}

/** Makes `<dataDir>/redis` this process's own, until it is released or the process ends. */
export async function claimRedisFolder(dataDir: string): Promise<RedisFolder> {
  const path = resolve(dataDir, 'redis');
  const shortPath = shortPathTo(path);
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    await chmod(path, 0o700);
    if (shortPath !== path) await linkTo(path, shortPath);
    const owner = await becomeOwner(path, join(shortPath, OWNER_SOCKET));
    return {
      path,
      socketPath: join(shortPath, REDIS_SOCKET),
      async release(): Promise<void> {
        await once(owner.close(), 'close');
        if (shortPath !== path) await rm(shortPath, { force: true });
      },
    };
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot keep Redis's data in ${path}: ${(error as Error).message}\n` +
        'Set LATHE_DATA_DIR to a folder on a local disk that this user can write to.',
    );
  }
}

export async function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    // Only these two prove that nobody is there. A full backlog, for one, does not.
    return !['ENOENT', 'ECONNREFUSED'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}

/**
 * The lock is a listening socket: the kernel drops it the moment its owner dies, and it never goes stale
 * while a laptop sleeps. The lock file only makes two starts take turns at replacing a dead owner's socket.
 */
async function becomeOwner(folder: string, socketPath: string): Promise<Server> {
  const endTurn = await lock(folder, {
    lockfilePath: join(folder, 'claim.lock'),
    stale: 5000,
    retries: { retries: 100, factor: 1, minTimeout: 100 },
  });
  try {
    if (await isListening(socketPath)) {
      throw new UserError(
        `Another Lathe is already using the private Redis in ${folder}. Stop it, or give this one its own ` +
          'LATHE_DATA_DIR. To share the work between several processes, set REDIS_URL for all of them.',
      );
    }
    await rm(socketPath, { force: true });
    const owner = createServer((visitor) => visitor.destroy()).listen(socketPath);
    await once(owner, 'listening');
    return owner;
  } finally {
    await endTurn();
  }
}

/** The folder itself, or a link to it if its sockets' paths would be too long. TMPDIR can be long too. */
function shortPathTo(folder: string): string {
  if (Buffer.byteLength(join(folder, REDIS_SOCKET)) <= MAX_SOCKET_PATH_BYTES) return folder;
  return `/tmp/lathe-redis-${createHash('sha256').update(folder).digest('hex').slice(0, 24)}`;
}

async function linkTo(folder: string, link: string): Promise<void> {
  await symlink(folder, link).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  if ((await lstat(link)).uid !== process.getuid?.()) {
    throw new UserError(`${link} belongs to another user. Remove it, or choose a shorter LATHE_DATA_DIR.`);
  }
}
