import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openDeliveryLog } from '../../lib/infra/github/deliveries.ts';
import { Redeliveries } from '../../lib/infra/store/redeliveries.ts';
import { redeliverFailed } from '../../lib/requests/intake/redeliver.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { result, shell } from './support/conversation.ts';
import { afterRounds, asked, LIST } from './support/deliveries.ts';
import { ownStage, sharedStage } from './support/stage.ts';

test('what was sent while Lathe was down is asked for at its start, in order, and only once', async () => {
  const stage = await ownStage({ LATHE_REDELIVERY_SECONDS: '1' });
  const pr = await stage.pullRequest();
  // With these, the failures fill more than one page.
  for (let count = 0; count < 100; count++) await pr.pull.comment('writer', `Remark ${count}`);
  await pr.pull.label('writer', 'bug');
  await pr.pull.unlabel('writer', 'bug');
  await pr.pull.comment('writer', '/lathe process first');
  await pr.pull.comment('writer', '/lathe help');
  async function start() {
    // Each start has another port, which GitHub must know first.
    const listing = stage.github.pause(LIST);
    await stage.serve();
    listing.release();
  }

  await start();
  await stage.github.until(() => pr.lathesComments.length === 2);
  await stage.idle();
  expect(pr.lathesComments.map(({ body }) => body.includes('Waiting for approval'))).toEqual([true, false]);
  const again = stage.github.deliveries.filter(({ isRedelivery }) => isRedelivery);
  expect(again.filter(({ action }) => action === 'unlabeled')).toEqual([]);
  expect(again).toHaveLength(104);

  await stage.lathe.stop();
  await start();
  await afterRounds(stage.github, 1);
  expect(asked(stage.github)).toBe(104);

  // An empty Redis knows no twins, so only GitHub's list shows that these have arrived.
  await stage.lathe.stop();
  stage.env.LATHE_DATA_DIR = join(stage.dir, 'new home');
  await start();
  await afterRounds(stage.github, 1);
  expect(asked(stage.github)).toBe(104);
});

test('an old failure that GitHub refuses to repeat waits twice as long after each refusal', async () => {
  const stage = await ownStage();
  await stage.serve();
  const pr = await stage.pullRequest();
  stage.github.tick(-86_400);
  stage.github.dropDeliveries('issue_comment.created');
  await pr.pull.comment('writer', '/lathe help');
  stage.github.failNext({ method: 'POST', path: /attempts$/, status: 422, times: 10 });
  const { app, github } = parseSettings(stage.env, stage.dir);
  const deliveries = openDeliveryLog({ apiUrl: github.apiUrl, app });
  const round = { deliveries, wanted: ['issue_comment.created'], backOffMs: 60_000 };
  const [startedAt, counts] = [Date.now(), []];
  await stage.redis(async (redis) => {
    const store = { redeliveries: new Redeliveries(redis) };
    for (let minute = 0; minute < 8; minute++)
      counts.push(await redeliverFailed({ store, now: () => new Date(startedAt + minute * 60_000) }, round));
  });
  expect(counts).toEqual([1, 1, 0, 1, 0, 0, 0, 1]);
});

describe('a comment that comes an hour late', () => {
  const stage = sharedStage();

  /** Gives the function that delivers it. */
  async function writeAnHourAgo(pr, body) {
    stage.github.tick(-3600);
    stage.github.dropDeliveries('issue_comment.created');
    const { delivery } = await pr.pull.comment('writer', body);
    stage.github.tick(3600);
    return () => pr.replyTo(() => stage.github.redeliver(delivery));
  }

  test.each([
    ['--yes', {}],
    ['', { policy: 'approval: { controlled: auto }' }],
  ])('is no approval of the code that is there by then (%s %o)', async (flags, repository) => {
    const pr = await stage.pullRequest({ repository });
    const deliver = await writeAnHourAgo(pr, shell('echo x > x', flags));
    await pr.pull.push('maintainer', { unseen: 'x' });
    expect(await deliver()).toContain('reached Lathe over 30 minutes after it was made');
    expect(pr.requests[0].title).toBe('Waiting for approval');
  });

  test.each(['cancel', 'reject'])('does not %s a request that was made after it', async (action) => {
    const pr = await stage.pullRequest();
    const deliver = await writeAnHourAgo(pr, `/lathe ${action}`);
    const request = await pr.ask('/lathe process later');
    expect(await deliver()).toContain(`no request to ${action}`);
    expect(request.title).toBe('Waiting for approval');
  });

  test('cancels the request that it was written for, though that came as late', async () => {
    const pr = await stage.pullRequest();
    const [ask, cancel] = [
      await writeAnHourAgo(pr, '/lathe process x'),
      await writeAnHourAgo(pr, '/lathe cancel'),
    ];
    await ask();
    await cancel();
    expect(pr.requests[0].title).toBe('Canceled');
  });

  test('does not answer a question that was asked after it', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(result({ status: 'needs_input', question: 'Drop the table?' }));
    const deliver = await writeAnHourAgo(pr, `/lathe answer ${request.id} yes`);
    expect(await deliver()).toContain('asked its present question');
    expect(stage.model.requests).toHaveLength(1);
  });
});
