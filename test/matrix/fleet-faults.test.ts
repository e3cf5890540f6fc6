import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { PREFIX } from '../../lib/infra/redis/keys.ts';
import { shell } from '../scenarios/support/conversation.ts';
import { finished, spriteOf, startExec } from '../scenarios/support/fleet.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { ownStage } from '../scenarios/support/stage.ts';

test('two workers share simultaneous wakes, outlast a silent Redis, and take up a lost operation', async () => {
  const stage = await stageOnSharedRedis({ LATHE_LEASE_SECONDS: '6', LATHE_CONCURRENCY: '1' });
  await Promise.all([stage.startWorker('one'), stage.startWorker('two'), stage.serve(['--no-worker'])]);
  const { api } = stage;
  const names = ['a', 'b'];
  for (const name of names) await api.post('/api/sprites', { name });
  const woken = await Promise.all(names.map((name) => api.post(`/api/sprites/${name}/wake`)));
  expect(woken.map(({ status }) => status)).toEqual([200, 200]);
  for (const { data } of woken) await finished(api, data.intent_id);

  const sessions = await Promise.all(names.map((name) => startExec(api, name, 'sleep 7105')));
  stage.sharedRedis.cut();
  await sleep(6500);
  stage.sharedRedis.cut(false);
  await api.until('/api/fleet', (fleet) => fleet.workers.length === 2);
  await api.post('/api/fleet/audit');
  for (const { path } of sessions) expect((await api.get(path)).data.status).toBe('running');

  // What a lost answer from Redis leaves: the worker's inbox is empty, and the operation is still its own.
  const { worker } = await spriteOf(api, 'a');
  const proposed = (await api.delete('/api/sprites/a')).data.intent_id;
  await stage.redis(async (direct) => {
    const key = `${PREFIX}:intent:${proposed}`;
    const intent = JSON.parse(await direct.hget(key, 'json'));
    await direct.hset(key, 'json', JSON.stringify({ ...intent, state: 'running' }));
    await direct.hset(
      `${PREFIX}:assignments`,
      proposed,
      JSON.stringify({ intentId: proposed, worker, sprite: 'a' }),
    );
  });
  expect(await finished(api, proposed)).toMatchObject({ state: 'completed' });
  expect((await sessions[0].closed()).error).toBe('The Sprite was deleted.');
});

test("a task leaves another request's checkout alone while a slot is empty", async () => {
  const stage = await ownStage();
  await stage.serve();
  const repository = await stage.repository();
  await (await stage.pullRequest({ repository, head: 'waiting' })).ask(shell('true'));
  await stage.idle();
  const other = await stage.pullRequest({ repository, head: 'hurried' });
  const request = await other.carryOut(shell('true', '--yes'));
  const [run] = (await stage.api.get(`/api/runs?intent_id=${request.id}`)).data;
  expect([run.sprite_name, (await spriteOf(stage.api, 'sprite-1')).status]).toEqual(['sprite-2', 'warm']);
});
