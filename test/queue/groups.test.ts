import { expect, test, vi } from 'vitest';
import { commandsToAdd } from '../../lib/infra/queue/job-groups.ts';
import { writeIf } from '../../lib/infra/redis/atomic.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { endGrace, eventually, gate, jobFor, locksOf, openWorker, useRedis } from './support.ts';

const server = useRedis();
const isIdle = async () => expect(await server.redis.smembers(KEYS.busyGroups('fleet'))).toEqual([]);

test("a group's jobs are done one at a time and in order, by whichever worker", async () => {
  const workers = [await openWorker(server), await openWorker(server)];
  const steps = [];
  async function handle({ job }) {
    steps.push(`start ${job.intentId}`);
    // A second signal must not bring a second worker into the group.
    workers[0].store.jobGroups.wake('fleet', 'a');
    for (let turn = 0; turn < 5; turn++) await server.redis.ping();
    steps.push(`end ${job.intentId}`);
  }
  for (const worker of workers) worker.serve({ handle });
  const ids = ['1', '2', '3', '4', '5', '6'];
  for (const id of ids) await workers[id % 2].add(jobFor(id));

  await eventually(isIdle);
  expect(steps).toEqual(ids.flatMap((id) => [`start ${id}`, `end ${id}`]));
});

test('a slow group holds up no other', async () => {
  const worker = await openWorker(server);
  const [slow, done] = [gate(), []];
  worker.serve({ handle: ({ job }) => (job.intentId === 'slow' ? slow.opened : done.push(job.intentId)) });
  for (const job of [jobFor('slow'), jobFor('behind'), jobFor('beside', 'b')]) await worker.add(job);

  await eventually(() => expect(done).toEqual(['beside']));
  slow.open();
  await eventually(() => expect(done).toEqual(['beside', 'behind']));
});

test('a job is a duplicate if any of its identities has been seen, even after the first is finished', async () => {
  const { add, claim, store } = await openWorker(server);
  const racing = await Promise.all([1, 2].map(() => add(jobFor('1'), ['delivery', 'comment'])));
  expect(racing).toEqual(['added', 'duplicate']);
  await store.jobGroups.finish(await claim());

  expect(await add(jobFor('2'), ['redelivery', 'comment'])).toBe('duplicate');
  expect(await claim()).toBeUndefined();
  expect(await add(jobFor('3'), ['redelivery'])).toBe('added');
});

test('a job that two workers have claimed takes effect once, and the next job stays', async () => {
  const { add, claim, store } = await openWorker(server);
  for (const id of ['same', 'same']) await add(jobFor(id));
  const claims = [await claim(), await claim()];
  const along = { commands: [['INCR', 'effects']] };

  const outcomes = [];
  for (const finishes of claims)
    outcomes.push(await store.intents.write({ intents: [], jobs: [], audit: [], along, finishes }));
  await store.jobGroups.finish(claims[0]);

  expect(outcomes).toEqual(['written', 'finished-before']);
  expect(await server.redis.get('effects')).toBe('1');
  expect(await server.redis.llen(KEYS.group('fleet', 'a'))).toBe(1);
  expect(await server.redis.exists(KEYS.tries)).toBe(0);
});

test('the sweep makes up for a signal that was lost', async () => {
  const worker = await openWorker(server);
  const done = [];
  worker.serve({ handle: ({ job }) => done.push(job.intentId) });
  await writeIf(server.redis, [], commandsToAdd(jobFor('unsignalled')));

  await worker.store.jobGroups.sweep();
  await eventually(() => expect(done).toEqual(['unsignalled']));
});

test('a job that waits to be tried again keeps its place in the group', async () => {
  const worker = await openWorker(server);
  const tried = [];
  function handle({ job, attempt }) {
    tried.push(`${job.intentId} ${attempt}`);
    if (job.intentId === 'flaky' && attempt < 3) throw new Error('not yet');
  }
  worker.serve({ handle }, { retryDelayMs: () => 1 });
  for (const id of ['flaky', 'next']) await worker.add(jobFor(id));

  await eventually(isIdle);
  expect(tried).toEqual(['flaky 1', 'flaky 2', 'flaky 3', 'next 1']);
});

/** A worker that is in the middle of a job, and renews nothing within the test. */
async function frozenInMidJob() {
  const frozen = await openWorker(server);
  const [started, thaw] = [gate(), gate()];
  function handle(claimed) {
    started.open(claimed);
    return thaw.opened;
  }
  frozen.serve({ handle, concurrency: 1 });
  await frozen.add(jobFor('1'));
  return { frozen, claimed: await started.opened };
}

test('a group whose lease has run out is taken over, at no cost of an attempt, but not just after an outage', async () => {
  const { frozen, claimed } = await frozenInMidJob();
  const heir = await openWorker(server, { leaseMs: 100 });
  const steps = [];
  heir.serve({
    takeOver: (group) => steps.push(`take over ${group}`),
    handle: ({ attempt }) => steps.push(`attempt ${attempt}`),
  });
  await server.redis.del(await locksOf(server, 'fleet'));
  const looks = vi.spyOn(heir.store.redis, 'eval');
  await eventually(() => expect(looks.mock.calls.length).toBeGreaterThan(2));
  expect(steps).toEqual([]);

  await endGrace(server);
  await eventually(isIdle);
  expect(steps).toEqual(['take over a', 'attempt 1']);
  expect(await frozen.store.jobGroups.wasTakenOver(claimed)).toBe(true);
});

test('a lease that ran out during an outage is renewed by its holder', async () => {
  const worker = await openWorker(server, { leaseMs: 100 });
  const [held, steps] = [gate(), []];
  function handle() {
    steps.push('handle');
    return held.opened;
  }
  worker.serve({ handle, takeOver: () => steps.push('take over') });
  await worker.add(jobFor('1'));
  await eventually(() => expect(steps).toEqual(['handle']));
  const [lock] = await eventually(async () => {
    const locks = await locksOf(server, 'fleet');
    expect(locks).toHaveLength(1);
    return locks;
  });

  await server.redis.del(lock);
  await eventually(async () => expect(await server.redis.exists(lock)).toBe(1));
  expect(steps).toEqual(['handle']);
});
