import { fastify } from 'fastify';
import { Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { controlPlane } from '../../app/api/index.ts';
import { checkRedis } from '../../app/cli/doctor/redis-check.ts';
import { dump } from '../../lib/infra/redis/dump.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { eventually, jobFor, NOW, openWorker, SECRET, useRedis } from './support.ts';

const server = useRedis();
const GROUP = KEYS.group('fleet', 'a');

test.each([
  ['is not JSON', '{"id":', /not a JSON object/],
  ['is empty', '', /not a JSON object/],
  ['is not UTF-8', Buffer.from('{"id":"\xff","job":{"intentId":"1"}}', 'latin1'), /not a JSON object/],
  ['has no id', '{"job":{"intentId":"1"}}', /at id/],
  ['fails its schema', '{"id":"1","job":{"intentId":7}}', /at job\.intentId/],
])('a job that %s becomes a dead letter, and its group goes on', async (_, stored, why) => {
  const worker = await openWorker(server);
  await worker.add(jobFor('before'));
  await server.redis.rpush(GROUP, stored);
  await worker.add(jobFor('after'));
  const done = [];
  worker.serve({ handle: ({ job }) => done.push(job.intentId) });

  await eventually(() => expect(done).toEqual(['before', 'after']));
  const about = { queue: 'fleet', group: 'a', reason: expect.stringMatching(why) };
  expect(await worker.store.jobGroups.deadLetters.list()).toEqual([
    { ...about, id: expect.any(String), raw: String(stored), at: NOW.toISOString() },
  ]);
  expect(worker.logged).toMatchObject([{ ...about, msg: expect.stringContaining('dead-letter list') }]);
  expect(worker.logged[0]).not.toHaveProperty('raw');
});

test('workers that meet one bad job together move it once, and leave the next', async () => {
  const { add, claim, store } = await openWorker(server);
  await server.redis.rpush(GROUP, 'bad');
  await add(jobFor('good'));

  expect(await store.jobGroups.peek('fleet', 'a')).toBeUndefined();
  expect(await Promise.all([claim(), claim()])).toEqual([undefined, undefined]);
  expect(await store.jobGroups.deadLetters.count()).toBe(1);
  expect((await claim()).job).toEqual({ intentId: 'good' });
});

test('the list keeps the newest thousand, and is in a backup', async () => {
  const { claim, store } = await openWorker(server);
  await server.redis.rpush(KEYS.deadLetters, ...Array(999).fill('{}'), 'oldest');
  await server.redis.rpush(GROUP, 'newest');
  await claim();

  expect(await store.jobGroups.deadLetters.count()).toBe(1000);
  const saved = [];
  for await (const { key, values } of dump(server.redis)) if (key === 'dead-letters') saved.push(...values);
  expect([JSON.parse(saved[0]).raw, saved.at(-1)]).toEqual(['newest', '{}']);
});

test('a bad message to a worker loses none of its neighbours', async () => {
  const worker = await openWorker(server);
  const { workerRegistry, jobGroups } = worker.store;
  const messages = [{ kind: 'reconcile' }, { kind: 'unknown' }, { kind: 'operation', intentId: 'int_1' }];
  for (const message of messages) await workerRegistry.inboxes.send('w', message);

  expect(await workerRegistry.inboxes.take(worker, 'w')).toEqual([messages[0], messages[2]]);
  expect(await jobGroups.deadLetters.list()).toMatchObject([
    { queue: 'inbox', group: 'w', raw: '{"kind":"unknown"}' },
  ]);
});

test('each kind of dead letter is put back where it came from', async () => {
  const worker = await openWorker(server);
  const { jobGroups, timers, workerRegistry } = worker.store;
  await server.redis.rpush(GROUP, 'job');
  await server.redis.rpush(KEYS.inbox('w'), 'message');
  await server.redis.zadd(KEYS.timers, 1, 'timer');
  await Promise.all([worker.claim(), timers.takeDue(worker), workerRegistry.inboxes.take(worker, 'w')]);

  for (const { id } of await jobGroups.deadLetters.list())
    await jobGroups.deadLetters.remove(id, { requeue: true });

  expect(await server.redis.lrange(GROUP, 0, -1)).toEqual(['job']);
  expect(await server.redis.smembers(KEYS.busyGroups('fleet'))).toEqual(['a']);
  expect(await server.redis.lrange(KEYS.inbox('w'), 0, -1)).toEqual(['message']);
  expect(await server.redis.zrangebyscore(KEYS.timers, 0, 0)).toEqual(['timer']);
  expect(await jobGroups.deadLetters.count()).toBe(0);
});

test('an operator sees them in the metrics and the doctor, and an admin reads, drops and requeues them', async () => {
  const worker = await openWorker(server);
  const hidden = JSON.stringify({ body: SECRET }).replace('made', '\\u006dade');
  await server.redis.rpush(GROUP, 'first', hidden);
  await worker.claim();
  await worker.claim();
  const { dataDir } = server;
  const settings = parseSettings({ PATH: process.env.PATH, LATHE_DATA_DIR: dataDir }, dataDir);
  const api = fastify();
  onTestFinished(() => api.close());
  await api.register(controlPlane({ ...worker, settings, metrics: new Registry() }));
  const origin = { actor: 'test', timestamp: NOW.toISOString() };
  const tokens = {};
  for (const role of ['admin', 'operator'])
    tokens[role] = await worker.store.tokens.create(role, role, origin);
  const call = (method, url, role = 'admin') =>
    api.inject({ method, url, headers: { authorization: `Bearer ${tokens[role]}` } });

  expect((await call('GET', '/metrics')).body).toContain('\nlathe_dead_letters 2\n');
  expect(await checkRedis(settings)).toMatchObject([
    { level: 'warning', found: expect.stringContaining('2 in the dead-letter list') },
  ]);
  expect((await call('GET', '/api/dead-letters', 'operator')).statusCode).toBe(403);
  const newest = (await call('GET', '/api/dead-letters?limit=1')).json();
  expect(newest.data).toMatchObject([{ queue: 'fleet', group: 'a', raw: '{"body":"[redacted]"}' }]);
  const oldest = (await call('GET', `/api/dead-letters?cursor=${newest.next_cursor}`)).json();
  expect(oldest).toMatchObject({ data: [{ raw: 'first' }], next_cursor: null });

  const drop = () => call('DELETE', `/api/dead-letters/${oldest.data[0].id}`);
  expect([(await drop()).statusCode, (await drop()).statusCode]).toEqual([200, 404]);
  const requeued = await call('DELETE', `/api/dead-letters/${newest.data[0].id}?requeue=true`);
  expect(requeued.json().data).toEqual(newest.data[0]);
  expect(await server.redis.lrange(GROUP, 0, -1)).toEqual([hidden]);
  expect(await checkRedis(settings)).toMatchObject([{ level: 'ok' }]);
});
