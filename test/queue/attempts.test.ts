import { expect, test } from 'vitest';
import { attemptJob } from '../../lib/infra/queue/worker.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { queueContextOf } from '../../workers/context.ts';
import { Outage } from '../../workers/retry.ts';
import { jobFor, openWorker, SECRET, useRedis } from './support.ts';

const server = useRedis();

async function groupWithAJob() {
  const worker = await openWorker(server);
  await worker.add(jobFor('int_any'));
  const [attempts, reasons] = [[], []];
  function failWith(error, stopping = worker.stopping) {
    async function handle({ attempt }) {
      attempts.push(attempt);
      throw error;
    }
    const handler = { queue: 'fleet', handle, giveUp: (_, reason) => reasons.push(reason) };
    return attemptJob(queueContextOf({ ...worker, stopping }), handler, 'a');
  }
  return { jobGroups: worker.store.jobGroups, claim: worker.claim, attempts, reasons, failWith };
}

test('only a failure uses up an attempt, and a stop never gives a job up', async () => {
  const { jobGroups, claim, attempts, failWith } = await groupWithAJob();
  const error = new Error('git was killed');

  await failWith(error);
  await failWith(new Interruption('The worker is stopping'));
  // Its process exits before the job has ended.
  await claim();
  await failWith(error);
  expect(await failWith(error, AbortSignal.abort())).toBe(0);
  expect(await failWith(error)).toBeUndefined();

  expect(attempts).toEqual([1, 2, 2, 3, 3]);
  expect(await jobGroups.peek('fleet', 'a')).toBeUndefined();
});

test.each([
  ['an outage', Outage, [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]],
  ['an unknown error', Error, [1, 2]],
  ["a user's mistake", UserError, []],
])('%s is given up once, after these waits, and its reason is redacted', async (_, Kind, seconds) => {
  const { failWith, reasons } = await groupWithAJob();
  const waits = [];
  for (let more = seconds.length; more >= 0; more--) waits.push(await failWith(new Kind(`No ${SECRET}`)));

  expect(waits).toEqual([...seconds.map((each) => each * 1000), undefined]);
  expect(reasons).toEqual(['No [redacted]']);
});

test('a claim knows that it was taken over, and its failure no longer counts', async () => {
  const { jobGroups, claim } = await groupWithAJob();
  const claims = [await claim(), await claim()];

  expect(await Promise.all(claims.map((claimed) => jobGroups.wasTakenOver(claimed)))).toEqual([true, false]);
  await jobGroups.countFailure(claims[0]);
  expect((await claim()).attempt).toBe(1);
});
