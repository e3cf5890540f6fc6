import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { finished, logOf, refusal, spriteOf, startExec, startHeldRun } from '../scenarios/support/fleet.ts';
import { ownStage } from '../scenarios/support/stage.ts';

async function serving(settings) {
  const stage = await ownStage(settings, { spawn: true });
  await stage.serve();
  await stage.api.post('/api/sprites', { name: 'my-sprite' });
  return stage;
}

const filesIn = ({ dataDir }, ...path) => readdir(join(dataDir, 'workers', '0', ...path));
const terminate = ({ lathe }) => lathe.signal('SIGTERM');
const isDraining = ({ api }) => api.until('/api/fleet', ({ workers }) => workers[0].is_draining);

test('an idle Sprite goes cold, and a worker that crashed comes back under its id without what it had', async () => {
  const stage = await serving({ LATHE_SPRITE_IDLE_SECONDS: '1' });
  const { intent_id: wake, worker } = (await stage.api.post('/api/sprites/my-sprite/wake')).data;
  expect((await finished(stage.api, wake)).state).toBe('completed');
  const idle = await stage.api.until('/api/sprites/my-sprite', ({ status }) => status === 'cold');
  expect([idle.failure_count, await filesIn(stage, 'sprites')]).toEqual([0, []]);

  const { path } = await startExec(stage.api, 'my-sprite', 'sleep 7105');
  await stage.kill('SIGKILL');
  await stage.serve();
  expect((await stage.api.get('/api/fleet')).data.workers.map(({ id }) => id)).toEqual([worker]);
  expect((await stage.api.get(path)).data.error).toBe(`Its worker ${worker} was restarted.`);
  expect((await spriteOf(stage.api, 'my-sprite')).status).toBe('cold');
});

test('on a short disk a task still runs, but nothing stays warm or cached and nothing wakes', async () => {
  const stage = await serving({ LATHE_MIN_FREE_MB: '1073741824' });
  const wake = await stage.api.post('/api/sprites/my-sprite/wake');
  expect([refusal(wake), wake.error]).toEqual([
    '503 UNAVAILABLE',
    expect.stringContaining('LATHE_MIN_FREE_MB'),
  ]);

  const pr = await stage.pullRequest({ repository: { policy: 'setup: ["touch built"]\n' } });
  expect((await pr.run('echo x > x')).title).toBe('Pushed, not verified');
  await stage.api.until('/api/fleet', ({ by_state }) => by_state.cold === 2);
  await expect.poll(() => filesIn(stage, 'workshop', 'cache'), { timeout: 50_000 }).toEqual([]);
  expect(await filesIn(stage, 'mirrors')).toEqual([]);
});

test('SIGTERM lets a run finish and report, starts no other, and serves meanwhile', async () => {
  const stage = await serving({ LATHE_DRAIN_SECONDS: '600' });
  const pr = await stage.pullRequest();
  const { request, run, release } = await startHeldRun(stage, pr);
  // As npm forwards it.
  terminate(stage);
  terminate(stage);
  await isDraining(stage);

  const later = await (await stage.pullRequest({ repository: pr.repository, head: 'later' })).ask(
    shell('true'),
  );
  await later.press('approve');
  await stage.api.until(`/api/intents/${later.id}`, ({ state }) => state === 'approved');
  expect(refusal(await stage.api.post('/api/sprites/my-sprite/wake'))).toBe('503 UNAVAILABLE');
  release();
  expect(await stage.lathe.exitCode).toBe(0);
  expect([request.title, stage.model.requests.length]).toEqual(['Pushed, not verified', 1]);
  expect(logOf(stage.lathe).filter(({ intent }) => intent === request.id)).toContainEqual(
    expect.objectContaining({ msg: 'Finished a run', run: run.id }),
  );

  stage.model.script([ANSWER]);
  await stage.serve();
  expect((await finished(stage.api, later.id)).state).toBe('completed');
});

test('a drain ends when its time is up, or at a second SIGTERM', async () => {
  const stage = await serving({ LATHE_DRAIN_SECONDS: '1' });
  const { path } = await startExec(stage.api, 'my-sprite', 'sleep 7106');
  terminate(stage);
  expect(await stage.lathe.exitCode).toBe(0);

  await stage.serve([], { LATHE_DRAIN_SECONDS: '600' });
  expect((await stage.api.get(path)).data.error).toBe('Its worker was stopped.');
  expect(await spriteOf(stage.api, 'my-sprite')).toMatchObject({ status: 'cold', failure_count: 0 });
  await startExec(stage.api, 'my-sprite', 'sleep 7106');
  terminate(stage);
  await isDraining(stage);
  // One that follows within a second is taken for npm's echo.
  await sleep(1100);
  terminate(stage);
  expect(await stage.lathe.exitCode).toBe(0);
});
