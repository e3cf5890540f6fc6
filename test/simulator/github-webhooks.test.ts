import { Webhooks } from '@octokit/webhooks';
import { expect, test } from 'vitest';
import { appJwt, githubWithPull } from './github-support.ts';

const kinds = (github) => github.deliveries.map(({ event, action }) => `${event}.${action}`);

test('a webhook is signed, and a comment on a pull request says so', async () => {
  const { github, repo, pr, received } = await githubWithPull();
  const { delivery } = await pr.comment('helper[bot]', 'Grüße');
  const { headers, body } = received.at(-1);

  const receiver = new Webhooks({ secret: github.app.webhookSecret });
  expect(await receiver.verify(body, headers['x-hub-signature-256'])).toBe(true);
  expect(headers).toMatchObject({ 'x-github-event': 'issue_comment', 'x-github-delivery': delivery.guid });
  expect(delivery.status).toBe(202);
  expect(JSON.parse(body)).toMatchObject({
    issue: { pull_request: { html_url: pr.htmlUrl } },
    sender: { type: 'Bot' },
    installation: { id: repo.installationId },
  });
  const issue = await repo.openIssue({ author: 'writer', title: 'A bug' });
  expect((await issue.comment('writer', 'Hello')).delivery.payload.issue).not.toHaveProperty('pull_request');
});

test.each([false, true])('every kind of webhook passes its schema (from a fork: %s)', async (fork) => {
  const { github, pr, inRepo } = await githubWithPull({ fork });
  const { id } = await pr.comment('writer', 'One');
  await pr.editComment('writer', id, 'Two');
  await pr.deleteComment(id);
  const head_sha = await pr.push('lathe[bot]', { b: 'b' });
  const actions = [{ identifier: 'approve', label: 'Approve', description: 'Start' }];
  await inRepo('POST /check-runs', { name: 'Lathe', head_sha, conclusion: 'action_required', actions });
  const { payload } = await pr.press('writer', pr.checkRuns[0], 'approve');
  await pr.rerun('writer', pr.checkRuns[0]);
  await pr.rerunSuite('writer');
  await pr.close('writer');

  expect(payload.check_run.pull_requests).toHaveLength(fork ? 0 : 1);
  expect(payload.check_run.check_suite.head_branch).toBe(fork ? null : 'fix');
  expect(new Set(kinds(github)).size).toBe(11);
  expect(github.violations).toEqual([]);
});

test.each([true, false])('the App hears its own comment if appHearsItself is %s', async (appHearsItself) => {
  const { github, inRepo } = await githubWithPull({ switches: { appHearsItself } });
  await inRepo('POST /issues/1/comments', { body: 'Mine' });
  expect(kinds(github).includes('issue_comment.created')).toBe(appHearsItself);
});

test('the App hears only the events that it subscribes to', async () => {
  const { github, pr } = await githubWithPull();
  github.app.events = ['pull_request'];
  await pr.comment('writer', 'Hello');
  expect(kinds(github)).toEqual(['pull_request.opened']);
});

test('a delivery can be late, lost or repeated', async () => {
  const { github, pr, received } = await githubWithPull();
  const heard = () => received.slice(1).map(({ body }) => JSON.parse(body).comment.body);

  const release = github.holdDeliveries();
  const late = await pr.comment('writer', 'Late');
  await github.settled();
  expect(heard()).toEqual([]);
  await release();
  expect(late.delivery.status).toBe(202);

  github.dropDeliveries('issue_comment');
  const lost = await pr.comment('writer', 'Lost');
  await pr.comment('writer', 'Next');
  expect(lost.delivery.status).toBeUndefined();
  expect((await github.redeliver(lost.delivery)).guid).toBe(lost.delivery.guid);
  expect((await github.redeliver(late.delivery, { newGuid: true })).guid).not.toBe(late.delivery.guid);
  expect(heard()).toEqual(['Late', 'Next', 'Lost', 'Late']);
});

test('the log of deliveries is paged newest first, with ids that a double cannot hold', async () => {
  const { github, pr, api } = await githubWithPull();
  github.dropDeliveries('issue_comment.created');
  const { delivery } = await pr.comment('writer', 'Lost');
  const list = (query) => api(appJwt(github.app), `GET /app/hook/deliveries?${query}`);

  const first = await list('per_page=1');
  expect(first.body).toMatchObject([{ guid: delivery.guid, status_code: 0 }]);
  expect(delivery.id).toBeGreaterThan(2n ** 53n);
  expect(first.raw).toContain(`"id":${delivery.id},`);
  const second = await list(/\?([^>]+)>; rel="next"/.exec(first.headers.get('link'))[1]);
  expect(second.body).toMatchObject([{ action: 'opened', status: 'OK' }]);
  expect((await list('status=success')).body).toEqual(second.body);
  // The documented range is 400 to 599, and this one got no answer.
  expect((await list('status=failure')).body).toEqual([]);
});
