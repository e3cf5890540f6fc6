import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../lib/requests/store.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { attemptJob } from '../../workers/queue-worker.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';

async function laneWithAJob() {
  const redis = await startSharedRedis();
  const store = await openStore({ url: redis.url }, 'wait', () => {});
  onTestFinished(() => store.close().then(redis.stop));
  await store.jobGroups.addOnce({ queue: 'fleet', group: 'all', job: { intentId: 'int_any' } }, []);
  const attempts = [];
  function failWith(fault, stopping = new AbortController().signal) {
    const context = { store, stopping, redactor: createRedactor([]), log: pino({ enabled: false }) };
    async function handle({ attempt }) {
      attempts.push(attempt);
      throw fault;
    }
    return attemptJob(context, { queue: 'fleet', handle }, 'all');
  }
  return { jobGroups: store.jobGroups, attempts, failWith };
}

test('only a failure uses up an attempt, and a stop never gives a job up', async () => {
  const { jobGroups, attempts, failWith } = await laneWithAJob();
  const fault = new Error('git was killed');

  await failWith(fault);
  await failWith(new Interruption('The worker is stopping'));
  // Its process exits before the job has ended.
  await jobGroups.next({}, 'fleet', 'all');
  await failWith(fault);
  expect(await failWith(fault, AbortSignal.abort())).toBe(0);
  expect(await failWith(fault)).toBeUndefined();

  expect(attempts).toEqual([1, 2, 2, 3, 3]);
  expect(await jobGroups.peek('fleet', 'all')).toBeUndefined();
});

test('a turn knows that it was taken over, though the next one is the same attempt', async () => {
  const { jobGroups } = await laneWithAJob();
  const turns = [await jobGroups.next({}, 'fleet', 'all'), await jobGroups.next({}, 'fleet', 'all')];

  expect(await Promise.all(turns.map((claimed) => jobGroups.wasTakenOver(claimed)))).toEqual([true, false]);
});
