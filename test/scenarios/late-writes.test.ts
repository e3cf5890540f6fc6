import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectOneOfEach } from './support/invariant.ts';
import { startSharedRedis } from './support/redis.ts';
import { ownStage } from './support/stage.ts';

async function withOneWorker() {
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  const stage = await ownStage({
    REDIS_URL: redis.url,
    LATHE_LEASE_SECONDS: '3',
    LATHE_RUNNER_COMMAND: 'echo x > x',
  });
  await stage.serve(['--no-worker']);
  const worker = stage.launch(['worker']);
  const thaw = () => worker.signal('SIGCONT');
  onTestFinished(thaw);

  /** Freezes it in a write that `act` causes. That lands after another worker has done all that was owed. */
  async function freezeIn(write, act) {
    const late = stage.github.pause(write);
    await act();
    await late.reached;
    worker.signal('SIGSTOP');
    stage.launch(['worker'], { LATHE_DATA_DIR: join(stage.dir, 'other') });
    await stage.idle();
    return late.release;
  }
  return { stage, pr: await stage.pullRequest(), freezeIn, thaw };
}

test.each([
  ['comment', { method: 'PATCH', path: /comments\/\d+$/ }],
  ['check', { method: 'POST', path: /check-runs$/ }],
])("a frozen worker's late %s does not stay over the final one", async (_, write) => {
  const { stage, pr, freezeIn, thaw } = await withOneWorker();
  const head = await pr.pull.headSha();
  const request = await pr.ask('/lathe process this');
  const land = await freezeIn(write, () => request.press('approve'));
  const final = request.body;
  const isRight = () => request.body === final && request.checks.every(({ conclusion }) => conclusion);

  land();
  await expect.poll(isRight).toBe(false);
  thaw();

  await stage.github.until(isRight, 'the final status, again');
  await stage.idle();
  await expectOneOfEach({ pr, head, request }, 'Pushed, not verified');
});

test.each([
  ['status', (pull) => pull.comment('writer', '/lathe process --yes this')],
  ['reply', (pull) => pull.comment('writer', '/lathe help')],
  [
    'status in a review thread',
    (pull) =>
      pull.commentInline('writer', { path: 'feature.txt', line: 1, body: '/lathe process --yes this' }),
  ],
])('a %s that a frozen worker posts a second time is deleted', async (_, write) => {
  const { stage, pr, freezeIn, thaw } = await withOneWorker();
  const land = await freezeIn({ method: 'POST', path: /\/(comments|replies)$/ }, () => write(pr.pull));
  const [{ id, body }] = pr.lathesComments;

  land();
  await expect.poll(() => pr.lathesComments).toHaveLength(2);
  thaw();

  await stage.github.until(() => pr.lathesComments.length === 1, 'the twin to go');
  await stage.idle();
  expect(pr.lathesComments).toMatchObject([{ id, body }]);
});
