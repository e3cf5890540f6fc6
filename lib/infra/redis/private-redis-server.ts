import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { findProgram } from '../../util/find-program.ts';
import { isListening } from '../../util/processes.ts';
import { UserError } from '../../util/user-error.ts';
import { REDIS_SOCKET, type RedisFolder } from './private-redis-folder.ts';

/** Paths are relative to the folder, so its name and length never matter to Redis. */
const CONFIG: Record<string, string> = {
  port: '0',
  unixsocket: REDIS_SOCKET,
  unixsocketperm: '700',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  'maxmemory-policy': 'noeviction',
  loglevel: 'warning',
};
const LOG_FILE = 'redis.log';
const LOG_TAIL_LINES = 6;
const SILENCE_LIMIT_MS = 30_000;

export interface RedisServer {
  /** Settles when the server is gone, whoever started it and whatever ended it. */
  gone: Promise<void>;
  shutDown(): Promise<void>;
}

/** Gives the end of a launched Redis's log, once it has exited. */
type LogTail = () => Promise<string | undefined>;

/** The server that is running in the folder, or else a new one. Either has loaded its data. */
export async function adoptOrLaunch(folder: RedisFolder, searchPath: string): Promise<RedisServer> {
  const deadline = Date.now() + SILENCE_LIMIT_MS;
  let readLogTail: LogTail | undefined;
  for (;;) {
    if (!readLogTail && !(await isListening(folder.socketPath)))
      readLogTail = await launch(folder, searchPath);
    const server = await attach(folder.socketPath);
    if (server) return server;
    const logTail = await readLogTail?.();
    if (logTail !== undefined) {
      throw new UserError(`The private Redis in ${folder.path} could not start. It said:\n${logTail}`);
    }
    if (Date.now() > deadline) {
      throw new UserError(
        `The private Redis in ${folder.path} does not answer. See ${LOG_FILE} there, ` +
          'end that redis-server process, and start Lathe again.',
      );
    }
    await delay(20);
  }
}

async function launch(folder: RedisFolder, searchPath: string): Promise<LogTail> {
  const program = await findProgram('redis-server', searchPath);
  if (!program) {
    const line = process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
    throw new UserError(`redis-server is not on PATH. Install it (\`${line}\`), or set REDIS_URL.`);
  }
  const logPath = join(folder.path, LOG_FILE);
  const log = await open(logPath, 'a', 0o600);
  try {
    const earlierBytes = (await log.stat()).size;
    const flags = Object.entries(CONFIG).flatMap(([name, value]) => [`--${name}`, value]);
    const child = spawn(program, flags, {
      cwd: folder.path,
      env: { PATH: searchPath },
      stdio: ['ignore', log.fd, log.fd],
      // Out of the terminal's process group: after Ctrl-C, Lathe still has work to save.
      detached: true,
    });
    await once(child, 'spawn').catch((error: Error) => {
      throw new UserError(`Cannot run ${program}: ${error.message}. Install it again, or set REDIS_URL.`);
    });
    child.unref();
    return async (): Promise<string | undefined> => {
      const ending = child.signalCode ?? child.exitCode;
      if (ending === null) return undefined;
      const said = (await readFile(logPath)).subarray(earlierBytes).toString().trim();
      return said.split('\n').slice(-LOG_TAIL_LINES).join('\n') || `nothing, and ended with ${ending}`;
    };
  } finally {
    await log.close();
  }
}

/** An adopted server is no child of ours, so an idle connection is what tells of its end. */
async function attach(socketPath: string): Promise<RedisServer | undefined> {
  const connection = new Redis({
    path: socketPath,
    lazyConnect: true,
    retryStrategy: null,
    commandTimeout: SILENCE_LIMIT_MS,
    // ioredis holds `connect` back while Redis loads its data, and asks again this often.
    maxLoadingRetryTime: 100,
  });
  // Every error ends the connection, and that is handled.
  connection.on('error', () => {});
  const gone = new Promise<void>((settle) => connection.once('end', settle));
  try {
    await connection.connect();
  } catch {
    return undefined;
  }
  return {
    gone,
    async shutDown(): Promise<void> {
      try {
        await connection.shutdown();
      } catch (error) {
        // Redis answers SHUTDOWN only to refuse it. Success is a closed connection.
        if (connection.status === 'ready') {
          connection.disconnect();
          throw new UserError(`The private Redis is still running: ${(error as Error).message}`);
        }
      }
    },
  };
}
