import { once } from 'node:events';
import { chmod, lstat, mkdir, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Server } from 'node:net';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { sha256 } from '../../util/digest.ts';
import { isListening } from '../../util/processes.ts';
import { UserError } from '../../util/user-error.ts';

export const REDIS_SOCKET = 'redis.sock';
const OWNER_SOCKET = 'owner.sock';
/** The limit on macOS; Linux allows four more. Node cuts a longer path short without a word. */
const MAX_SOCKET_PATH_BYTES = 103;
/** How long to wait for the folder's owner. */
export const PATIENCE_MS = 30_000;
const GREETING_MS = 2000;

/** Who has the folder. A server keeps it. A command soon gives it back, so whoever comes next waits for it. */
export type Owner = 'server' | 'command';

export class FolderTaken extends UserError {
  readonly owner: Owner;

  constructor(folder: string, owner: Owner) {
    super(
      owner === 'command'
        ? `A \`lathe token\` or \`lathe audit\` command is using the private Redis in ${folder}. Let it finish.`
        : `Another Lathe is already using the private Redis in ${folder}. Stop it, or give this one its own ` +
            'LATHE_DATA_DIR. To share the work between several processes, set REDIS_URL for all of them.',
    );
    this.owner = owner;
  }
}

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
export async function claimRedisFolder(dataDir: string, claimant: Owner): Promise<RedisFolder> {
  const path = resolve(dataDir, 'redis');
  const shortPath = shortPathTo(path);
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    await chmod(path, 0o700);
    const owner = await becomeOwner(path, claimant);
    return {
      path,
      socketPath: join(shortPath, REDIS_SOCKET),
      async release(): Promise<void> {
        await withLock(path, async () => {
          await once(owner.close(), 'close');
          if (shortPath !== path) await rm(shortPath, { force: true });
        });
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

/**
 * The lock is a listening socket: the kernel drops it the moment its owner dies, and it never goes stale
 * while a laptop sleeps. The lock file only lets one process at a time replace or remove that socket.
 */
async function becomeOwner(folder: string, claimant: Owner): Promise<Server> {
  const shortPath = shortPathTo(folder);
  const socketPath = join(shortPath, OWNER_SOCKET);
  for (const deadline = Date.now() + PATIENCE_MS; ; await delay(50)) {
    const outcome = await withLock(folder, async () => {
      if (shortPath !== folder) await linkTo(folder, shortPath);
      return (await ownerAt(socketPath)) ?? listenAs(claimant, socketPath);
    });
    if (typeof outcome !== 'string') return outcome;
    if (outcome === 'server' || Date.now() > deadline) {
      throw new FolderTaken(folder, outcome === 'command' ? outcome : 'server');
    }
  }
}

async function withLock<T>(folder: string, act: () => Promise<T>): Promise<T> {
  const unlock = await lock(folder, {
    lockfilePath: join(folder, 'claim.lock'),
    stale: 5000,
    retries: { retries: 100, factor: 1, minTimeout: 100 },
  });
  return act().finally(unlock);
}

async function listenAs(owner: Owner, socketPath: string): Promise<Server> {
  await rm(socketPath, { force: true });
  // A visitor may leave before it is greeted.
  const server = createServer((visitor) => visitor.on('error', () => {}).end(owner, () => visitor.destroy()));
  await once(server.listen(socketPath), 'listening');
  return server;
}

/** A `silent` one is too busy to say what it is, or frozen. */
async function ownerAt(socketPath: string): Promise<Owner | 'silent' | undefined> {
  if (!(await isListening(socketPath))) return undefined;
  const socket = connect({ path: socketPath, signal: AbortSignal.timeout(GREETING_MS) });
  return text(socket).then(
    (said) => (said === 'command' ? said : 'server'),
    () => 'silent',
  );
}

/** The folder itself, or a link to it if its sockets' paths would be too long. TMPDIR can be long too. */
function shortPathTo(folder: string): string {
  if (Buffer.byteLength(join(folder, REDIS_SOCKET)) <= MAX_SOCKET_PATH_BYTES) return folder;
  return `/tmp/lathe-redis-${sha256(folder).slice(0, 24)}`;
}

async function linkTo(folder: string, link: string): Promise<void> {
  await symlink(folder, link).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  if ((await lstat(link)).uid !== process.getuid?.()) {
    throw new UserError(`${link} belongs to another user. Remove it, or choose a shorter LATHE_DATA_DIR.`);
  }
}
