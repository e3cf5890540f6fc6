import { expect, test } from 'vitest';
import { requestOperation } from '../../lib/features/fleet/use-cases/operate.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { fireDueTimers } from '../../lib/requests/runs/timers.ts';
import { eventually, NOW, openWorker, useRedis } from './support.ts';

const server = useRedis();
const HOUR_MS = 3_600_000;
const after = (ms) => new Date(NOW.getTime() + ms);
const status = (intentId) => ({ kind: 'status', intentId });

async function fireAt(worker, ms) {
  worker.time = after(ms);
  await fireDueTimers(worker);
  const queued = await server.redis.lrange(KEYS.group('reports', 'a'), 0, -1);
  return queued.map((entry) => JSON.parse(entry).job.intentId);
}

/** An Intent that waits 72 hours for an admin. Gives a way to read its state. */
async function waitingIntent(worker) {
  const caller = { token: 'ops', role: 'operator' };
  const { id } = await requestOperation(worker, caller, { name: 'delete', sprite: 'web' });
  return async () => (await worker.store.intents.get(id)).state;
}

test('a postponed report is queued once, when the clock reaches its time, and its group is woken', async () => {
  const worker = await openWorker(server);
  await worker.store.timers.postpone({ group: 'a', job: status('int_1') }, after(1000));

  expect(await fireAt(worker, 999)).toEqual([]);
  expect(await fireAt(worker, 1000)).toEqual(['int_1']);
  expect(await fireAt(worker, 2000)).toEqual(['int_1']);
  const done = [];
  worker.serve({ queue: 'reports', handle: ({ job }) => done.push(job) });
  await eventually(() => expect(done).toEqual([status('int_1')]));
});

test('an Intent expires by the same clock, and leaves no timer', async () => {
  const worker = await openWorker(server);
  const state = await waitingIntent(worker);

  await fireAt(worker, 72 * HOUR_MS - 1);
  expect(await state()).toBe('awaiting_approval');
  await fireAt(worker, 72 * HOUR_MS);
  expect(await state()).toBe('canceled');
  expect(await server.redis.exists(KEYS.timers)).toBe(0);
});

test('what the first release stored under its two keys fires, each at its own time', async () => {
  const worker = await openWorker(server);
  const state = await waitingIntent(worker);
  const stored = (id) => `{"lane":"a","job":{"kind":"status","intentId":"${id}"}}`;
  await server.redis.zadd('lathe:1:postponed', +after(1), stored('int_soon'), +after(2), stored('int_late'));
  await server.redis.zadd('lathe:1:alarms', +after(9), stored('int_soon'));

  expect(await fireAt(worker, 0)).toEqual([]);
  expect(await server.redis.exists('lathe:1:postponed')).toBe(0);
  expect(await server.redis.zcard('lathe:1:alarms')).toBe(3);
  expect(await fireAt(worker, 1)).toEqual(['int_soon']);
  expect(await fireAt(worker, 72 * HOUR_MS)).toEqual(['int_soon', 'int_late']);
  expect(await state()).toBe('canceled');
});

test('neither a timer that cannot be parsed nor a missing Intent holds up the others', async () => {
  const worker = await openWorker(server);
  const state = await waitingIntent(worker);
  await server.redis.zadd(KEYS.timers, 1, '{"lane":"a"}', 2, 'int_missing');
  await worker.store.timers.postpone({ group: 'a', job: status('int_1') }, NOW);

  await expect(fireAt(worker, 72 * HOUR_MS)).rejects.toThrow('int_missing is missing');
  expect(await state()).toBe('canceled');
  expect(await worker.store.jobGroups.peek('reports', 'a')).toEqual(status('int_1'));
  expect(await worker.store.jobGroups.deadLetters.list()).toMatchObject([
    { queue: 'timers', raw: '{"lane":"a"}' },
  ]);
  expect(await server.redis.zrange(KEYS.timers, '0', '-1')).toEqual(['int_missing']);
});
