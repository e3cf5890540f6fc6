import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startPrivateRedis } from '../../../lib/infra/redis/private-redis.ts';
import { parseSettings } from '../../../lib/util/settings/settings.ts';
import { ownStage } from './stage.ts';

/** A real Redis behind a loopback port that the test can cut. */
export async function startSharedRedis() {
  const dataDir = await mkdtemp(join(tmpdir(), 'lathe-redis-'));
  const { searchPath } = parseSettings({ PATH: process.env.PATH }, dataDir);
  const redis = await startPrivateRedis({ dataDir, searchPath });
  const clients = new Set();
  let isCut = false;
  const server = createServer({ noDelay: true }, (client) => {
    if (isCut) return client.destroy();
    const upstream = connect(redis.socketPath);
    clients.add(client);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from
        .on('error', () => {})
        .on('close', () => to.destroy())
        .pipe(to);
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  function cut(state = true) {
    isCut = state;
    if (isCut) for (const client of clients) client.destroy();
  }
  async function stop() {
    cut();
    server.close();
    await redis.stop();
    await rm(dataDir, { recursive: true });
  }
  return { url: `redis://127.0.0.1:${server.address().port}`, cut, stop };
}

/** A stage for one test whose processes share a Redis, which is its `sharedRedis`. */
export async function stageOnSharedRedis(settings = {}, options = {}) {
  const sharedRedis = await startSharedRedis();
  onTestFinished(sharedRedis.stop);
  return Object.assign(await ownStage({ REDIS_URL: sharedRedis.url, ...settings }, options), { sharedRedis });
}

/** Kills the stage's own Redis. Whoever started it starts it again. */
export async function killRedis(stage) {
  const [, pid] = /process_id:(\d+)/.exec(await stage.redis((redis) => redis.info('server')));
  process.kill(Number(pid), 'SIGKILL');
}
