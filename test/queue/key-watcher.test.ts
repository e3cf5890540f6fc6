import { getEventListeners } from 'node:events';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { writeIf } from '../../lib/infra/redis/atomic.ts';
import { KeyWatcher } from '../../lib/infra/redis/key-watcher.ts';
import { eventually, useRedis } from './support.ts';

const server = useRedis();
const NEVER_MS = 3_600_000;
const write = (key, redis = server.redis) => writeIf(redis, [], [['SET', key, 'written']]);

/** Its poll is too slow to pass a test, unless one is given. */
function openWatcher({ pollMs = NEVER_MS, redis = server.redis, onError = () => {} } = {}) {
  const watcher = new KeyWatcher(redis, onError, pollMs);
  const stop = new AbortController();
  const reads = [];
  onTestFinished(() => {
    stop.abort();
    watcher.close();
  });
  async function read(key) {
    const value = await server.redis.get(key);
    reads.push(key);
    return value;
  }
  return { watcher, stop, reads, waitFor: (key) => watcher.waitFor([key], stop.signal, () => read(key)) };
}

/** A waiter reads once at its start, and once when the subscription stands. */
const hasSubscribed = (reads, waiters = 1) => eventually(() => expect(reads).toHaveLength(2 * waiters));

test('many waiters share one connection, and a write wakes only those of its key', async () => {
  const { waitFor, reads } = openWatcher();
  const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
  const waiting = keys.map(waitFor);
  await hasSubscribed(reads, keys.length);
  expect((await server.redis.client('LIST', 'TYPE', 'PUBSUB')).trim().split('\n')).toHaveLength(1);

  reads.length = 0;
  await write('c');
  expect(await waiting[2]).toBe('written');
  expect(reads).toEqual(['c']);
});

test('a write during a read is not missed', async () => {
  const { watcher, stop, waitFor, reads } = openWatcher();
  const witness = waitFor('a');
  await hasSubscribed(reads);

  const found = await watcher.waitFor(['a'], stop.signal, async () => {
    const value = await server.redis.get('a');
    if (!value) await write('a').then(() => witness);
    return value;
  });
  expect(found).toBe('written');
});

test('after a cut connection, waiters read again, and hear of later writes', async () => {
  const { waitFor, reads } = openWatcher();
  const [during, later] = [waitFor('during'), waitFor('later')];
  await hasSubscribed(reads, 2);

  await server.redis.multi().client('KILL', 'TYPE', 'pubsub').set('during', 'written').exec();
  expect(await during).toBe('written');
  await write('later');
  expect(await later).toBe('written');
});

test('an abort ends the wait at once, and leaves no listener', async () => {
  const { waitFor, reads, stop } = openWatcher();
  const waiting = waitFor('a');
  await hasSubscribed(reads);

  stop.abort();
  expect(await waiting).toBeUndefined();
  expect(getEventListeners(stop.signal, 'abort')).toEqual([]);
});

test('a Redis user with no channels still writes, and waits by the poll', async () => {
  await server.redis.acl('SETUSER', 'plain', 'on', '>made-up', '~*', '+@all', 'resetchannels');
  const redis = new Redis({ path: server.socketPath, username: 'plain', password: 'made-up' });
  onTestFinished(() => redis.disconnect());
  const errors = [];
  const { waitFor } = openWatcher({ pollMs: 10, redis, onError: ({ message }) => errors.push(message) });
  const waiting = waitFor('a');
  await eventually(() => expect(errors).toEqual([expect.stringMatching(/lathe:1:written.*polling: NOPERM/)]));

  await write('a', redis);
  expect(await waiting).toBe('written');
});
