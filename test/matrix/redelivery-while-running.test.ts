import { describe, expect, test } from 'vitest';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { afterRounds, asked, LIST } from '../scenarios/support/deliveries.ts';
import { expectOneOfEach } from '../scenarios/support/invariant.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

describe('while Lathe runs', () => {
  const stage = sharedStage({ LATHE_REDELIVERY_SECONDS: '1' });

  test('a lost command and a lost approving review both come after all', async () => {
    const pr = await stage.pullRequest();
    const head = await pr.pull.headSha();
    stage.model.script([ANSWER]);
    stage.github.dropDeliveries('issue_comment.created');
    await pr.pull.comment('writer', shell('echo x > x'));
    const request = await stage.github.until(() => pr.requests[0]);
    await stage.idle();
    stage.github.tick();
    stage.github.dropDeliveries('pull_request_review');
    await pr.pull.review('maintainer', { state: 'approved' });
    await request.reaches('Pushed');
    await stage.idle();
    await expectOneOfEach({ pr, head, request });
  });

  test('a redelivery that fails too, or that GitHub would not make, is asked for again', async () => {
    const pr = await stage.pullRequest();
    stage.github.failNext({ method: 'POST', path: /attempts$/, status: 502 });
    stage.github.deliverTo(new URL('/elsewhere', stage.webhookUrl).href);
    const { delivery } = await pr.pull.comment('writer', '/lathe help');
    const attempts = () =>
      stage.github.deliveries.filter(({ guid, status }) => guid === delivery.guid && status);
    await stage.github.until(() => attempts().length === 2);
    stage.github.deliverTo(stage.webhookUrl);
    await stage.github.until(() => pr.lathesComments.length === 1);
    await afterRounds(stage.github, 2);
    expect(attempts().map(({ status }) => status)).toEqual([404, 404, 202]);
  });

  test.each([400, 422])(
    'one that GitHub refuses with %i holds up no other, and is not lost',
    async (status) => {
      const [refused, next] = [await stage.pullRequest(), await stage.pullRequest()];
      const listing = stage.github.pause(LIST);
      await listing.reached;
      stage.github.dropDeliveries('issue_comment.created', 2);
      const { delivery } = await refused.pull.comment('writer', '/lathe help');
      const later = await next.pull.comment('writer', '/lathe help');
      stage.github.failNext({
        method: 'POST',
        path: new RegExp(`/${delivery.id}/attempts$`),
        status,
        times: 2,
      });
      listing.release();
      await stage.github.until(() => refused.lathesComments.length + next.lathesComments.length === 2);
      expect(stage.github.deliveries.filter(({ isRedelivery }) => isRedelivery).slice(-2)).toMatchObject([
        { guid: later.delivery.guid },
        { guid: delivery.guid },
      ]);
    },
  );

  test('a click that was lost 40 minutes ago is not asked for', async () => {
    const request = await (await stage.pullRequest()).ask(shell('echo x > x'));
    await request.press('reject');
    await stage.idle();
    const known = asked(stage.github);
    stage.github.tick(-2400);
    stage.github.dropDeliveries('check_run.requested_action');
    await request.press('retry');
    stage.github.tick(2400);
    await afterRounds(stage.github, 2);
    expect(asked(stage.github)).toBe(known);
  });
});
