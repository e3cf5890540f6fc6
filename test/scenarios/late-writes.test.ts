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
  await stage.github.until(() => !isRight(), 'the late write');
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
  await stage.github.until(() => pr.lathesComments.length === 2, 'the twin');
  thaw();

  await stage.github.until(() => pr.lathesComments.length === 1, 'the twin to go');
  await stage.idle();
  expect(pr.lathesComments).toMatchObject([{ id, body }]);
});

test("putting a status right does not hide a later request's check", async () => {
  const { stage, pr, freezeIn, thaw } = await withOneWorker();
  const first = await pr.ask('/lathe process this');
  const land = await freezeIn({ method: 'PATCH', path: /comments\/\d+$/ }, () => first.press('approve'));
  const final = first.body;
  const second = await pr.carryOut('/lathe process --yes this again');
  expect(second.check.headSha).toBe(first.check.headSha);

  land();
  await stage.github.until(() => first.body !== final, 'the late write');
  thaw();

  await stage.github.until(() => first.body === final, 'the final status, again');
  await stage.idle();
  expect(pr.pull.checkRuns.at(-1).externalId).toBe(second.id);
});

test('a twin that GitHub would not delete at first is deleted later', async () => {
  const { stage, pr, freezeIn, thaw } = await withOneWorker();
  const ask = () => pr.pull.comment('writer', '/lathe process --yes this');
  const land = await freezeIn({ method: 'POST', path: /\/comments$/ }, ask);
  land();
  await stage.github.until(() => pr.lathesComments.length === 2, 'the twin');
  stage.github.failNext({ method: 'DELETE', path: /comments/, status: 403 });
  thaw();
  await stage.github.until(() => stage.github.requests.some(({ method }) => method === 'DELETE'));
  await stage.idle();
  expect(pr.lathesComments).toHaveLength(2);

  await stage.hurry();
  await stage.github.until(() => pr.lathesComments.length === 1, 'the twin to go');
});
