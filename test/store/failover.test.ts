import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { writeIf } from '../../lib/infra/redis/atomic.ts';
import { connectRedis } from '../../lib/infra/redis/connection.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';

test("a worker's write waits while its address leads to a primary that has been demoted", async () => {
  const { url, stop } = await startSharedRedis();
  const newPrimary = createServer((replica) => replica.destroy()).listen(0, '127.0.0.1');
  await once(newPrimary, 'listening');
  const [worker, operator] = await Promise.all([1, 2].map(() => connectRedis({ url }, 'wait', () => {})));
  onTestFinished(async () => {
    for (const client of [worker, operator]) client.disconnect();
    newPrimary.close();
    await stop();
  });

  await operator.replicaof('127.0.0.1', newPrimary.address().port);
  worker.once('reconnecting', () => operator.replicaof('NO', 'ONE'));
  await writeIf(worker, [], [['INCR', 'written']]);

  expect(await operator.get('written')).toBe('1');
});
