import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { ANSWER, block, shell } from '../scenarios/support/conversation.ts';
import {
  execIn,
  finished,
  logOf,
  nameOf,
  refusal,
  spriteOf,
  startExec,
  startHeldRun,
} from '../scenarios/support/fleet.ts';
import { processesNamed } from '../scenarios/support/processes.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';
import { Stage } from '../scenarios/support/stage.ts';

// One web process, and two workers with one slot each. The tests build on each other.
const stage = new Stage();
const workers = new Map();
const redis = await startSharedRedis();

beforeAll(async () => {
  await stage.open(
    { REDIS_URL: redis.url, LATHE_LEASE_SECONDS: '6', LATHE_CONCURRENCY: '1' },
    { spawn: true },
  );
  await stage.serve(['--no-worker']);
});
afterEach(({ task }) => {
  if (task.result?.state === 'fail') for (const { lathe } of workers.values()) console.log(lathe.output());
  stage.expectNoFaults();
});
afterAll(async () => {
  await stage.close();
  await redis.stop();
});

async function startWorker(host) {
  const folder = join(stage.dir, host, 'workers', '1');
  const lathe = await stage.startWorker(host);
  workers.set(await readFile(join(folder, 'id'), 'utf8'), { lathe, folder });
}

const logs = () => [...workers.values()].flatMap(({ lathe }) => logOf(lathe));
const pullOn = (repository, head) => stage.pullRequest({ repository, head });

async function cancel({ request, release }) {
  await stage.api.post(`/api/intents/${request.id}/cancel`);
  await stage.api.until(`/api/sprites?status=running`, (all) => all.every(({ run_id }) => !run_id));
  release();
}

test('with no worker, an operation is refused at once', async () => {
  expect((await stage.api.get('/api/fleet')).data).toEqual({ total: 0, by_state: {}, workers: [] });
  for (const path of ['/api/sprites', '/api/fleet/audit'])
    expect(refusal(await stage.api.post(path, { name: 'early' }))).toBe('503 UNAVAILABLE');
  await Promise.all([startWorker('one'), startWorker('two')]);
});

test('a task does not wait for the warm Sprite while that is busy, so work spreads', async () => {
  const repository = await stage.repository();
  const first = await startHeldRun(stage, await pullOn(repository, 'first'));
  const second = await startHeldRun(stage, await pullOn(repository, 'second'));
  expect([first.sprite.worker, second.sprite.worker].sort()).toEqual([...workers.keys()].sort());
  expect((await stage.api.get('/api/fleet')).data.by_state).toEqual({ running: 2 });
  first.release();
  second.release();
  await stage.idle();
  expect([first.request.title, second.request.title]).toEqual([
    'Pushed, not verified',
    'Pushed, not verified',
  ]);
  expect((await stage.api.get('/api/fleet')).data.by_state).toEqual({ warm: 2 });
});

test('tasks go to the warm Sprite of their repository on either worker, in one attempt', async () => {
  const { api } = stage;
  const homes = [];
  for (const { id, worker } of (await api.get('/api/sprites')).data) {
    const repository = await stage.repository();
    await api.put(`/api/sprites/${id}/tags`, { tags: { repo: nameOf(repository) } });
    await finished(api, (await api.post(`/api/sprites/${id}/wake`)).data.intent_id);
    homes.push({ id, worker, repository });
  }
  // Idle workers take signals in turn, so as a rule one of two in a row has to be handed over.
  for (const [index, { id, worker, repository }] of [homes[0], homes[0], homes[1]].entries()) {
    const held = await startHeldRun(stage, await pullOn(repository, `topic-${index}`));
    expect(held.sprite).toMatchObject({ id, worker });
    await cancel(held);
    await stage.idle();
    expect(held.request.title).toBe('Canceled');
  }
  const taken = logs().filter(({ msg }) => msg === 'Took up a run');
  expect(taken.map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1, 1]);
  for (const line of taken)
    expect(line).toMatchObject({ intent: expect.any(String), run: expect.any(String) });
});

test("exec and its cancel reach the Sprite's own worker, and a task that names a busy Sprite runs elsewhere", async () => {
  const { api } = stage;
  const [busy, free] = (await api.get('/api/sprites')).data;
  for (const { id, worker } of [busy, free]) {
    await execIn(api, id, 'touch mark');
    expect(existsSync(join(workers.get(worker).folder, 'sprites', id, 'workspace', 'mark'))).toBe(true);
  }
  const session = await startExec(api, busy.id, 'sleep 7103');
  async function spriteForTask() {
    stage.model.script([ANSWER]);
    const task = { repo: busy.repo, task_kind: 'chore', instructions: `Look\n${block('true')}` };
    const { intent_id: id } = (await api.post(`/api/sprites/${busy.id}/tasks`, task)).data;
    await api.post(`/api/intents/${id}/approve`);
    await stage.idle();
    expect((await finished(api, id)).state).toBe('completed');
    return (await api.get(`/api/runs?intent_id=${id}`)).data[0].sprite_name;
  }
  expect((await spriteOf(api, await spriteForTask())).worker).toBe(free.worker);

  await api.post(`/api/intents/${session.intentId}/cancel`);
  expect((await session.closed()).error).toBe('Its Intent was canceled.');
  await api.until(`/api/sprites/${busy.id}`, ({ status }) => status === 'warm');
  expect(await processesNamed('sleep 7103')).toEqual([]);
  await api.post(`/api/sprites/${busy.id}/sleep`);
  await finished(api, (await api.post(`/api/sprites/${busy.id}/wake`)).data.intent_id);
  expect(await spriteForTask()).toBe(busy.id);
  expect(await execIn(api, free.id, 'ls mark')).toBe('mark\n');
  await api.post(`/api/sprites/${free.id}/sleep`);
});

test("a killed worker's command fails, and its operator's Sprite goes cold and wakes elsewhere", async () => {
  const { api } = stage;
  const sprites = (await api.get('/api/sprites')).data;
  const { id: automatic, worker } = sprites.find(({ tags }) => !tags.repo);
  const { id } = sprites.find((sprite) => sprite.worker === worker && sprite.tags.repo);
  const session = await startExec(api, id, 'sleep 7104');
  await stage.kill('SIGKILL', workers.get(worker).lathe);

  const error = `Its worker ${worker} stopped answering.`;
  expect((await session.closed()).error).toBe(error);
  expect(await finished(api, session.intentId)).toMatchObject({ state: 'failed', result: { error } });
  expect(await spriteOf(api, id)).toMatchObject({
    status: 'cold',
    worker: null,
    failure_count: 1,
    last_error: error,
  });
  const survivors = (await api.get('/api/fleet')).data.workers.map((each) => each.id);
  expect(survivors).toEqual([...workers.keys()].filter((each) => each !== worker));
  expect(refusal(await api.get(`/api/sprites/${automatic}`))).toBe('404 SPRITE_NOT_FOUND');

  await finished(api, (await api.post(`/api/sprites/${id}/wake`)).data.intent_id);
  expect(await spriteOf(api, id)).toMatchObject({ status: 'warm', worker: survivors[0], failure_count: 0 });
});

test('a task does not wait for a warm Sprite on a frozen worker, which gets it back when it thaws', async () => {
  const { api } = stage;
  const [{ id, worker, repo }] = (await api.get('/api/sprites?status=warm')).data;
  const frozen = workers.get(worker).lathe;
  await startWorker('three');
  await api.post('/api/sprites', { name: 'spare' });
  stage.model.script([ANSWER]);
  const task = { repo, task_kind: 'chore', instructions: `Look\n${block('true')}` };
  const { intent_id: intentId } = (await api.post('/api/sprites/spare/tasks', task)).data;
  frozen.signal('SIGSTOP');
  try {
    await api.post(`/api/intents/${intentId}/approve`);
    expect((await finished(api, intentId)).state).toBe('completed');
    await api.until(`/api/sprites/${id}`, ({ status }) => status === 'cold');
    await api.post('/api/fleet/audit');
  } finally {
    frozen.signal('SIGCONT');
  }
  expect((await api.until(`/api/sprites/${id}`, ({ status }) => status === 'warm')).worker).toBe(worker);
  await stage.idle();
  expect(logs().filter(({ intent, msg }) => intent === intentId && msg === 'Took up a run')).toHaveLength(1);
});

test("a killed worker's run starts again on another, and the subject's next run follows it", async () => {
  const pr = await stage.pullRequest();
  const { request, sprite } = await startHeldRun(stage, pr, 'echo first >> x');
  const next = await pr.ask(shell('echo second >> x'));
  await next.press('approve');
  await stage.api.until(`/api/intents/${next.id}`, ({ state }) => state === 'approved');
  stage.model.script([ANSWER, ANSWER]);
  await stage.kill('SIGKILL', workers.get(sprite.worker).lathe);
  await stage.idle();
  expect(await pr.text('x')).toBe('first\nsecond\n');
  const [{ sprite_name: name }] = (await stage.api.get(`/api/runs?intent_id=${request.id}`)).data;
  expect((await spriteOf(stage.api, name)).worker).not.toBe(sprite.worker);
});

test("a worker that is stopped leaves the roster at once, and only operators' Sprites remain", async () => {
  const [{ id }] = (await stage.api.get('/api/fleet')).data.workers;
  const { lathe } = workers.get(id);
  expect(await stage.kill('SIGTERM', lathe)).toBe(0);
  expect((await stage.api.get('/api/fleet')).data).toEqual({ total: 3, by_state: { cold: 3 }, workers: [] });
});
