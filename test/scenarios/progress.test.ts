import { expect, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ANSWER, latch, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });

test('the comment and the check show the place in the queue, then the step, the time and the spending', async () => {
  const [busy, next, last] = [
    await stage.pullRequest(),
    await stage.pullRequest(),
    await stage.pullRequest(),
  ];
  const [reached, hold] = [latch(), latch()];
  const waitHere = () => Promise.all([reached.open(), hold.opened]);
  const usage = { inputTokens: 100_000, outputTokens: 0 };
  stage.model.script([{ ...ANSWER, usage }, { ...ANSWER, before: waitHere }, ANSWER, ANSWER]);
  const running = await busy.ask(shell('ask_model', '--yes'));
  await reached.opened;
  const queued = [await next.ask(shell('true', '--yes')), await last.ask(shell('true', '--yes'))];
  expect(queued.map(({ check }) => check.summary.slice(0, 21))).toEqual([
    'Number 1 in the queue',
    'Number 2 in the queue',
  ]);

  stage.advanceClock({ minutes: 2 });
  const progress = /The agent is working · `\w{7}` · 2 min.* · \$0\.[1-9]\d of \$5\.00/;
  await stage.github.until(
    () => progress.test(running.body) && progress.test(running.check.summary),
    'progress',
  );
  hold.open();
  await stage.idle();
  expect([running, ...queued].map(({ title }) => title)).toEqual(Array(3).fill('Nothing changed'));
});

test('progress is not shown again within 15 seconds, though its timer fires early', async () => {
  const pr = await stage.pullRequest();
  const hold = latch();
  stage.model.script([{ ...ANSWER, before: () => hold.opened }]);
  const request = await pr.ask(shell('true', '--yes'));
  await request.reaches('Running');
  await stage.idle(['reports']);
  const lastEdit = () =>
    stage.redis(async (redis) => JSON.parse(await redis.get(KEYS.shown(request.id))).edit.at);
  const before = await lastEdit();
  await stage.fireDueTimers({ minutes: 1 });
  await stage.idle(['reports']);
  // On a slow machine, the time may really be up.
  expect((await lastEdit()) - before).toSatisfy((gap) => gap === 0 || gap >= 15_000);
  hold.open();
  await stage.idle();
});
