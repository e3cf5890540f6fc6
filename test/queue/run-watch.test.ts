import { getEventListeners, once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { writeIf } from '../../lib/infra/redis/atomic.ts';
import { KeyWatcher } from '../../lib/infra/redis/key-watcher.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { whileWatched } from '../../workers/runs/watch.ts';
import { collectGarbage } from '../garbage.ts';
import { eventually, openWorker, useRedis } from './support.ts';

const server = useRedis();
const RUN = { id: 'run_1', leg: 1 };
const INTENT = KEYS.intent('int_1');

/** Its poll is too slow to pass a test. */
async function watchingWorker() {
  const worker = await openWorker(server);
  const watcher = new KeyWatcher(server.redis, () => {}, 3_600_000);
  worker.onClose(() => watcher.close());
  worker.looks = 0;
  async function get() {
    const state = (await server.redis.get(INTENT)) ?? 'running';
    worker.looks++;
    return { state };
  }
  Object.assign(worker.store, { watcher, intents: { get } });
  return worker;
}

test.each([
  ['its Intent is canceled', () => writeIf(server.redis, [], [['SET', INTENT, 'canceled']]), /aborted/],
  ['another worker claims its journal', ({ store }) => store.journal(RUN).claim(), /taken over/],
  ['its worker stops', ({ stop }) => stop.abort(), /is stopping/],
])('a run is stopped when %s', async (_, happen, reason) => {
  const worker = await watchingWorker();
  const journal = worker.store.journal(RUN);
  await journal.claim();
  const work = (signal) => once(signal, 'abort').then(() => signal.reason.message);
  const running = whileWatched(worker, { intentId: 'int_1', journal }, work);
  // Before the work, as the wait begins, and once the subscription stands.
  await eventually(() => expect(worker.looks).toBeGreaterThanOrEqual(3));

  await happen(worker);
  expect(await running).toMatch(reason);
});

test("runs that overlap leave no listener on the worker's signal", async () => {
  const worker = await watchingWorker();
  const work = () => setImmediate().then(() => collectGarbage());

  await Promise.all([1, 2, 3].map(() => whileWatched(worker, { intentId: 'int_1' }, work)));

  expect(getEventListeners(worker.stopping, 'abort')).toEqual([]);
});
