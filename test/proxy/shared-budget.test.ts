import { expect, onTestFinished, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { openStore } from '../../lib/requests/store.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';
import { MESSAGES, proxyBench } from './proxy-bench.ts';

const ASK = { model: 'claude-opus-5-6', max_tokens: 50_000 };
const DOLLAR = JSON.stringify({ usage: { input_tokens: 0, output_tokens: 50_000 } });

async function openSharedStore() {
  const redis = await startSharedRedis();
  const store = await openStore({ url: redis.url }, 'wait', () => {});
  onTestFinished(async () => {
    await store.close();
    await redis.stop();
  });
  return store;
}

test.each([
  ['of a repository', [1, 1, 1], { repositoryDailyUsd: 2.5 }],
  ['of all repositories', [1, 2, 3], { repositoryDailyUsd: 50, dailyUsd: 2.5 }],
])(
  'runs that ask many times at once pass the daily budget %s by one request in all',
  async (_, ids, daily) => {
    const store = await openSharedStore();
    const runs = await Promise.all(
      ids.map((repositoryId, run) => {
        const shared = store.meter({ id: `run-${run}`, repositoryId }, { runUsd: 50, ...daily });
        const meter = {
          remainingUsd: () => shared.remainingUsd(),
          reserve: (usd) => shared.reserve(usd),
          record: (usage) => shared.record(usage),
        };
        return proxyBench((response) => response.end(DOLLAR), { meter });
      }),
    );

    await Promise.all(runs.flatMap(({ post }) => Array.from({ length: 6 }, () => post(MESSAGES, ASK))));

    expect(runs.flatMap(({ received }) => received)).toHaveLength(3);
    expect(runs.flatMap(({ stops }) => stops)).toEqual(Array(3).fill({ kind: 'budget' }));
  },
);

test('what a run set aside holds up its own repository alone, and lapses if its worker dies', async () => {
  const store = await openSharedStore();
  const meterOf = (id, repositoryId) =>
    store.meter({ id, repositoryId }, { runUsd: 5, repositoryDailyUsd: 1 });
  const releases = [await meterOf('dying', 1).reserve(2)];
  const day = (await store.redis.keys(KEYS.dailySpending('*')))[0];
  const [[field, hold]] = Object.entries(await store.redis.hgetall(day));

  expect(await meterOf('next', 1).reserve(2)).toBeUndefined();
  releases.push(await meterOf('elsewhere', 2).reserve(2));
  await store.redis.hset(
    day,
    field,
    hold.replace(/\d+$/, (ends) => `${Number(ends) - 60}`),
  );
  releases.push(await meterOf('next', 1).reserve(2));

  for (const release of releases) await release();
  expect(await store.redis.hgetall(day)).toEqual({});
});
