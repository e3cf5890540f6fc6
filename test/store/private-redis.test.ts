import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Redis } from 'ioredis';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { privateRedisSocket } from '../../lib/infra/redis/private-redis-folder.ts';
import { packagePath } from '../../lib/util/package.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { UserError } from '../../lib/util/user-error.ts';

const { searchPath } = parseSettings({ PATH: process.env.PATH }, tmpdir());
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });
let dataDir: string;

beforeEach(async () => {
  const folder = await mkdtemp(join(tmpdir(), 'lathe-redis-test-'));
  dataDir = folder;
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
});

async function start(options = {}) {
  const redis = await startPrivateRedis({ dataDir, searchPath, ...options });
  onTestFinished(() => redis.stop());
  return redis;
}

/** One command, with no waiting: it fails if Redis is absent or still loading. */
async function ask(command, ...args) {
  const path = privateRedisSocket(dataDir);
  const client = new Redis({ path, retryStrategy: null, enableReadyCheck: false }).on('error', () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

async function redisPid() {
  return Number(/process_id:(\d+)/.exec(String(await ask('INFO', 'server')))?.[1]);
}

/** Another Lathe, leading its own process group as a command in a terminal does. */
async function startInAnotherProcess() {
  const program = `
    const [, module, dataDir, searchPath] = process.argv;
    const redis = await (await import(module)).startPrivateRedis({ dataDir, searchPath });
    process.on('SIGINT', () => process.send('interrupted'));
    process.on('disconnect', () => redis.stop());
    process.send('started');`;
  const built = packagePath('dist/lib/infra/redis/private-redis.js');
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, built, dataDir, searchPath], {
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    if (child.connected) child.disconnect();
    await exited;
  });
  await once(child, 'message');
  return child;
}

test('is durable, never evicts, and opens no port', async () => {
  await mkdir(join(dataDir, 'redis'), { mode: 0o755 });
  const { socketPath } = await start();

  expect(socketPath).toBe(join(dataDir, 'redis', 'redis.sock'));
  expect((await stat(join(dataDir, 'redis'))).mode & 0o777).toBe(0o700);
  const wanted = { port: '0', appendonly: 'yes', appendfsync: 'always', 'maxmemory-policy': 'noeviction' };
  for (const [name, value] of Object.entries(wanted)) {
    expect(await ask('CONFIG', 'GET', name)).toEqual([name, value]);
  }
});

test('has loaded all its data by the time it has started', async () => {
  const first = await start();
  await ask('EVAL', "for i = 1, 200000 do redis.call('SET', i, i) end", 0);
  await first.stop();
  await expect(ask('PING')).rejects.toThrow();

  await start();
  expect(await ask('DBSIZE')).toBe(200_000);
});

test('refuses a second start, however the folder is spelled, and leaves the first alone', async () => {
  await start();
  await symlink(dataDir, join(dataDir, 'alias'));

  for (const spelling of [dataDir, join(dataDir, 'alias')]) {
    const second = start({ dataDir: spelling });
    await expect(second).rejects.toThrow(UserError);
    await expect(second).rejects.toThrow(/Another Lathe.*REDIS_URL/);
  }
  expect(await ask('PING')).toBe('PONG');
});

test('lets exactly one of several simultaneous starts through', async () => {
  const starts = await Promise.allSettled([start(), start(), start()]);
  expect(starts.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
});

test('adopts the Redis of a killed Lathe, and ends it on stop', async () => {
  const killed = await startInAnotherProcess();
  const pid = await redisPid();
  killed.kill('SIGKILL');
  await once(killed, 'exit');

  const redis = await start();
  expect(await redisPid()).toBe(pid);
  await redis.stop();
  expect(existsSync(redis.socketPath)).toBe(false);
});

test('outlives a Ctrl-C in the terminal', async () => {
  const lathe = await startInAnotherProcess();
  const pid = await redisPid();
  process.kill(-Number(lathe.pid), 'SIGINT');
  await once(lathe, 'message');

  // Redis acts on a signal at its next tick, and times a blocked command out on a tick too.
  await ask('BLPOP', 'nothing', 0.3);
  expect(await redisPid()).toBe(pid);
});

test('starts Redis again each time it dies, with nothing lost', async () => {
  const onLost = vi.fn();
  await start({ onLost });

  for (const round of [1, 2]) {
    expect(await ask('INCR', 'round')).toBe(round);
    const pid = await redisPid();
    process.kill(pid, 'SIGKILL');
    await eventually(async () => expect(await redisPid()).not.toBe(pid));
    await eventually(async () => expect(await ask('GET', 'round')).toBe(String(round)));
  }
  expect(onLost).not.toHaveBeenCalled();
});

test("reports a Redis that cannot start again, in Redis's own words", async () => {
  const onLost = vi.fn();
  const redis = await start({ onLost });
  const aofDir = join(dataDir, 'redis', 'appendonlydir');
  const log = (await readdir(aofDir)).find((name) => name.endsWith('.incr.aof'));
  await writeFile(join(aofDir, String(log)), 'not a command\n');
  process.kill(await redisPid(), 'SIGKILL');

  await eventually(() => expect(onLost).toHaveBeenCalledExactlyOnceWith(expect.any(UserError)));
  await redis.stop();
  await expect(start()).rejects.toThrow(/could not start[\s\S]*Bad file format/);
});

test.each([
  ['has spaces and quotes', `it's a "folder"`],
  ['is too long for a socket', 'long '.repeat(40)],
  ['is too long for a socket in bytes only', '語'.repeat(30)],
])('works in a folder whose path %s', async (_, name) => {
  dataDir = join(dataDir, `${name}data`);
  const first = await start();
  expect(first.socketPath).toBe(privateRedisSocket(dataDir));
  await ask('SET', 'key', 'kept');
  await expect(start()).rejects.toThrow(/Another Lathe/);
  await first.stop();

  const second = await start();
  expect(await ask('GET', 'key')).toBe('kept');
  await second.stop();
  expect(existsSync(dirname(second.socketPath))).toBe(second.socketPath.startsWith(dataDir));
});

test('says how to install a missing redis-server, and leaves the folder free', async () => {
  await expect(start({ searchPath: dataDir })).rejects.toThrow(/install redis.*REDIS_URL/);
  await start();
  expect(await ask('PING')).toBe('PONG');
});

test('says which setting to change when the data folder cannot be made', async () => {
  await writeFile(join(dataDir, 'file'), '');
  await expect(start({ dataDir: join(dataDir, 'file') })).rejects.toThrow(/LATHE_DATA_DIR/);
});
