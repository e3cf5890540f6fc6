import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, latch, shell } from '../scenarios/support/conversation.ts';
import { startHeldRun } from '../scenarios/support/fleet.ts';
import { expectAuditToHold, expectOneOfEach } from '../scenarios/support/invariant.ts';
import { processesNamed } from '../scenarios/support/processes.ts';
import { killRedis, stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { mending, repliesIn, reviewed } from '../scenarios/support/review.ts';
import { ownStage } from '../scenarios/support/stage.ts';

test('one run outlives a kill -9 in each of its steps, and leaves nothing behind', async () => {
  const stage = await ownStage({ LATHE_LEASE_SECONDS: '1' }, { spawn: true });
  const temporary = join(stage.dir, 'tmp');
  await mkdir(temporary);
  stage.env.TMPDIR = temporary;
  await stage.serve();
  const policy = 'setup: ["sleep 1.7011"]\nverify: ["test ! -e x || sleep 1.7011"]';
  const pr = await stage.pullRequest({ repository: { policy } });
  const head = await pr.pull.headSha();
  const { github, model } = stage;
  async function crashAt(pause) {
    await pause.reached;
    await stage.kill('SIGKILL');
    pause.release?.();
  }
  const asleep = () => expect.poll(() => processesNamed('sleep 1.7011'), { timeout: 90_000, interval: 20 });
  const post = (path) => github.pause({ method: 'POST', path, afterWrite: true });

  await stage.idle();
  let next = github.pause({ method: 'GET', path: /permission$/ });
  await pr.pull.comment('writer', shell('date +%N > x', '--yes'));
  model.script([ANSWER]);
  const steps = [
    () => post(/check-runs$/),
    () => post(/issues\/1\/comments$/),
    () => ({ reached: asleep().not.toEqual([]) }),
    () => ({
      reached: github.until(() => pr.requests[0]).then(({ id }) => stage.reachesStep(id, 'verifying')),
    }),
    () => post(/git-receive-pack/),
    () => post(/git-receive-pack/),
    () => post(/check-runs$/),
    () => undefined,
  ];
  for (const step of steps) {
    await crashAt(next);
    next = step();
    await stage.serve();
  }
  await stage.idle();

  await expectOneOfEach({ pr, head, request: pr.requests[0] }, 'Pushed, verified');
  expect(model.requests).toHaveLength(1);
  await expectAuditToHold(stage);
  expect(await processesNamed('sleep 1.7011')).toEqual([]);
  expect(await readdir(temporary)).toEqual([]);
  const kept = await readdir(join(stage.dataDir, 'workers'), { recursive: true });
  expect(kept.filter((path) => /\.lock$|\/workspace$|\.scratch-/.test(path))).toEqual([]);
}, 200_000);

test('a kill -9 of Redis while the agent works, and again during the push, loses nothing', async () => {
  const stage = await ownStage({}, { spawn: true });
  await stage.serve();
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const { request, release } = await startHeldRun(stage, pr);
  const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/, afterWrite: true });
  await killRedis(stage);
  release();
  await push.reached;
  await killRedis(stage);
  push.release();
  await request.reaches('Pushed');
  await stage.idle();
  await expectOneOfEach({ pr, head, request });
  expect(stage.model.requests).toHaveLength(1);
  await expectAuditToHold(stage);
});

test('what a web process has acknowledged is carried out, though it is killed at once', async () => {
  const stage = await stageOnSharedRedis({}, { spawn: true });
  await stage.serve(['--no-worker']);
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  expect((await pr.pull.comment('writer', shell('echo x > x', '--yes'))).delivery.status).toBe(202);
  await stage.kill('SIGKILL');
  stage.model.script([ANSWER]);
  stage.launch(['worker']);
  await stage.idle();
  await expectOneOfEach({ pr, head, request: pr.requests[0] });
});

test('each thread gets one reply, if the worker is killed between two', async () => {
  const stage = await ownStage({ LATHE_LEASE_SECONDS: '1' }, { spawn: true });
  await stage.serve();
  const { pr, one, two } = await reviewed(stage);
  const pause = () => stage.github.pause({ method: 'POST', path: /graphql/, afterWrite: true });
  const working = latch();
  stage.model.script([{ ...ANSWER, before: async () => working.open(pause()) }]);
  await pr.pull.comment('writer', shell(mending({ one, two }), '--yes'));

  // Lathe looks for a draft, starts one, reads the threads, and writes the first reply.
  let held = await working.opened;
  for (let passed = 0; passed < 3; passed++) {
    await held.reached;
    const { release } = held;
    held = pause();
    release();
  }
  await held.reached;
  await stage.kill('SIGKILL');
  held.release();
  await stage.serve();
  await stage.idle();

  expect([repliesIn(pr, one).length, repliesIn(pr, two).length]).toEqual([1, 1]);
  const reviews = pr.pull.reviews.filter(({ author }) => author === 'lathe[bot]');
  expect(reviews.map(({ state }) => state)).toEqual(['commented', 'commented']);
  expect(pr.requests[0].body).toMatch(/Replied to \S+ and \S+\.$/m);
}, 100_000);
