import { expect, test } from 'vitest';
import { apiAt, scrape } from './support/api.ts';
import { shell } from './support/conversation.ts';
import { stageOnSharedRedis } from './support/redis.ts';
import { ownStage } from './support/stage.ts';

async function probe(origin, path) {
  const response = await fetch(origin + path);
  return [response.status, await response.json()];
}

test('metrics count requests by pattern and the work in Redis, and a draining server is alive but not ready', async () => {
  const stage = await ownStage({ LATHE_DRAIN_SECONDS: '60' }, { spawn: true });
  await stage.serve();
  const { origin } = stage.api;
  const timestamp = expect.any(String);
  const instance = { name: 'lathe', environment: 'production', resources: { redis: 'up' } };
  expect(await probe(origin, '/health')).toEqual([200, { status: 'ok', timestamp, instance }]);
  expect(await probe(origin, '/health/ready')).toEqual([200, { status: 'ready', timestamp, reasons: [] }]);

  const conversation = await stage.pullRequest();
  await conversation.run('echo x > x');
  await Promise.all([
    stage.api.get('/api/intents/one'),
    stage.api.get('/api/intents/two'),
    stage.api.get('/api/three'),
  ]);
  await stage.api.as('wrong').get('/metrics');
  const metrics = await scrape(stage.api);
  expect(metrics).toMatchObject({
    'lathe_http_requests_total{method="GET",route="/api/intents/:id",status="404"}': 2,
    'lathe_http_requests_total{method="GET",route="unmatched",status="404"}': 1,
    'lathe_http_requests_total{method="GET",route="/metrics",status="401"}': 1,
    'lathe_http_requests_total{method="POST",route="/api/github/webhooks",status="202"}': expect.any(Number),
    'lathe_intents{state="completed"}': 1,
    'lathe_intents{state="failed"}': 0,
    'lathe_runs{status="succeeded"}': 1,
    'lathe_busy_lanes{queue="runs"}': 0,
    'lathe_sprites{status="running"}': 0,
    lathe_audit_entries: (await stage.audit()).length,
    lathe_workers: 1,
    lathe_redis_up: 1,
    process_resident_memory_bytes: expect.any(Number),
  });
  expect(metrics.lathe_spend_today_usd).toBeGreaterThan(0);

  stage.model.script([{ hang: true }]);
  await (await conversation.ask(shell('true'))).press('approve');
  await expect.poll(() => stage.model.requests.length, { timeout: 60_000 }).toBe(2);
  stage.lathe.signal('SIGTERM');
  await expect
    .poll(() => probe(origin, '/health/ready'), { timeout: 60_000 })
    .toMatchObject([503, { reasons: ['stopping'] }]);
  expect((await probe(origin, '/health'))[0]).toBe(200);
  expect(await scrape(stage.api)).toMatchObject({
    'lathe_runs{status="running"}': 1,
    'lathe_busy_lanes{queue="runs"}': 1,
    'lathe_sprites{status="running"}': 1,
  });
  await stage.kill('SIGINT');
});

test('with no App or no Redis, readiness says which, and metrics leave out what they cannot read', async () => {
  const stage = await stageOnSharedRedis({ HOST: '127.0.0.1', PORT: '0' }, { app: false, spawn: true });
  const [, origin] = await stage.launch(['serve', '--no-worker']).printed(/(http:\S+)\/setup/);
  expect(await probe(origin, '/health/ready')).toMatchObject([
    503,
    { status: 'not_ready', reasons: ['no_app'] },
  ]);
  expect(await scrape(apiAt(origin))).toMatchObject({ lathe_redis_up: 1, lathe_workers: 0 });

  stage.sharedRedis.cut();
  expect(await probe(origin, '/health')).toMatchObject([503, { status: 'redis_unreachable' }]);
  expect(await probe(origin, '/health/ready')).toMatchObject([
    503,
    { reasons: ['redis_unreachable', 'no_app'] },
  ]);
  const metrics = await scrape(apiAt(origin));
  expect([metrics.lathe_redis_up, metrics.lathe_workers]).toEqual([0, undefined]);
  expect(await apiAt(origin, 'any-other').get('/metrics')).toMatchObject({
    status: 503,
    code: 'UNAVAILABLE',
  });
});
