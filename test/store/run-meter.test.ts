import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { costRecord } from '../../lib/domain/messages/result/receipt.ts';
import { RedisMeter } from '../../lib/infra/store/run-meter.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';

const UNPRICED = {
  ...{ model: 'unheard-of', unpriced: true, costUsd: 1 },
  ...{ inputTokens: 100_000, cachedTokens: 0, outputTokens: 0 },
};

test('a model with no price has a token cap and an unknown cost, and uses up the budgets', async () => {
  const server = await startSharedRedis();
  const redis = new Redis(server.url);
  onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  async function spendAll(id, runUsd) {
    const meter = new RedisMeter(redis, { id, repositoryId: 1 }, { runUsd, repositoryDailyUsd: 25 });
    for (let n = 0; n < 30 && (await meter.remainingUsd()) > 0; n++) await meter.record(UNPRICED);
    return costRecord(await meter.total(), runUsd);
  }

  expect(await spendAll('capped', 100)).toMatchObject({ usd: null, requests: 20 });
  expect(await spendAll('over its budget', 1.5)).toMatchObject({ usd: null, requests: 2 });
  expect(await spendAll("over the day's budget", 100)).toMatchObject({ usd: null, requests: 3 });
});
