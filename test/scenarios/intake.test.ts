import { createHmac, randomUUID } from 'node:crypto';
import { request as httpRequest } from 'node:http';
import { createRequire } from 'node:module';
import { expect, onTestFinished, test } from 'vitest';
import { readManifest } from '../../lib/infra/github/manifest.ts';
import { ownStage, sharedStage } from './support/stage.ts';
import { stalledUpload } from './support/uploads.ts';

const stage = sharedStage();

async function post(event, body, { secret = stage.github.app.webhookSecret, headers = {} } = {}) {
  const response = await fetch(stage.webhookUrl, {
    method: 'POST',
    body,
    headers: {
      'content-type': 'application/json',
      'x-github-event': event,
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      ...headers,
    },
  });
  return { status: response.status, ...(await response.json()) };
}

/** A real command's payload that Lathe has not seen. */
async function unseenCommand() {
  const pr = await stage.pullRequest();
  stage.github.dropDeliveries('issue_comment.created');
  return { pr, payload: (await pr.pull.comment('writer', '/lathe process naïve 語')).delivery.payload };
}

const BAD_DELIVERIES = [
  ['another secret', { secret: 'another secret' }, 401, 'WEBHOOK_SECRET'],
  ["Probot's default secret", { secret: 'development' }, 401, 'WEBHOOK_SECRET'],
  ['no signature', { headers: { 'x-hub-signature-256': '' } }, 401, 'X-Hub-Signature-256'],
  ['a malformed signature', { headers: { 'x-hub-signature-256': 'sha256=é' } }, 401, 'X-Hub-Signature-256'],
  ['no delivery id', { headers: { 'x-github-delivery': '' } }, 400, 'x-github-delivery'],
  ['no event name', { headers: { 'x-github-event': '' } }, 400, 'x-github-event'],
  [
    'a form',
    { headers: { 'content-type': 'application/x-www-form-urlencoded' } },
    415,
    'Unsupported Media Type',
  ],
  ['a body that is not JSON', { body: () => '{"action":' }, 400, 'not JSON'],
  ['a body that is no object', { body: () => 'null' }, 400, 'body'],
  ['no comment', { body: (payload) => JSON.stringify({ ...payload, comment: 1 }) }, 400, 'comment'],
  [
    'no repository',
    { body: (payload) => JSON.stringify({ ...payload, repository: null }) },
    400,
    'repository',
  ],
];

test('a bad delivery gets a clear error, and changes nothing', async () => {
  const { pr, payload } = await unseenCommand();
  for (const [flaw, { body = JSON.stringify, ...options }, status, words] of BAD_DELIVERIES) {
    expect(await post('issue_comment', body(payload), options), flaw).toMatchObject({
      status,
      message: expect.stringContaining(words),
    });
  }
  await stage.idle();
  expect(pr.lathesComments).toEqual([]);

  expect((await post('issue_comment', JSON.stringify(payload))).status).toBe(202);
  await stage.idle();
  expect(pr.requests[0].body).toContain('naïve 語');
});

test('every command of a burst is taken up, with no wait for a sweep', async () => {
  const stage = await ownStage({ LATHE_LEASE_SECONDS: '600' });
  await stage.serve();
  const repository = await stage.repository();
  const issues = [];
  while (issues.length < 8) issues.push(await stage.issue({ repository }));
  await stage.idle();
  // Only a group's first job comes with a signal.
  const burst = [...issues, ...issues, ...issues];
  await Promise.all(burst.map(({ subject }) => subject.comment('writer', '/lathe help')));
  await stage.idle();
  expect(issues.map(({ lathesComments }) => lathesComments.length)).toEqual(Array(8).fill(3));
});

test('a body over 25 MB is refused before it is read', async () => {
  const headers = { 'content-type': 'application/json', 'content-length': 26 * 1024 * 1024 };
  const status = await new Promise((resolve, reject) => {
    const request = httpRequest(stage.webhookUrl, { method: 'POST', headers }, (response) =>
      resolve(response.statusCode),
    );
    request.on('error', reject).write('{');
  });
  expect(status).toBe(413);
});

test('unsigned bodies that never end make way for a delivery, even one of 25 MB', async () => {
  const { pr, payload } = await unseenCommand();
  const unsigned = Buffer.alloc(24_000_000);
  const flood = Array.from({ length: 6 }, () => stalledUpload(stage.webhookUrl, unsigned));
  onTestFinished(() => flood.map(({ abort }) => abort()));
  expect((await post('ping', '{}')).status).toBe(202);
  await Promise.all(flood.map(({ sent }) => sent));

  const delivery = JSON.stringify({ ...payload, padding: 'x'.repeat(25_000_000) });
  expect((await post('issue_comment', delivery)).status).toBe(202);
  await stage.idle();
  expect(pr.requests).toHaveLength(1);
  const statuses = await Promise.all(flood.map(({ finish }) => finish()));
  expect(statuses.filter((status) => status === 401).length).toBeLessThanOrEqual(1);
});

test('a comment by a deleted account is taken, and ignored', async () => {
  const { pr, payload } = await unseenCommand();
  expect(
    (await post('issue_comment', JSON.stringify({ ...payload, comment: { ...payload.comment, user: null } })))
      .status,
  ).toBe(202);
  await stage.idle();
  expect(pr.lathesComments).toEqual([]);
});

test("every published example of Lathe's events is taken without a crash", async () => {
  const ours = [
    ...(await readManifest()).default_events,
    'installation',
    'installation_repositories',
    'ping',
  ];
  const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples').filter(({ name }) =>
    ours.includes(name),
  );
  expect(definitions).toHaveLength(ours.length);
  const pr = await stage.pullRequest();
  for (const { name, examples } of definitions) {
    for (const example of examples) {
      // Most examples have no installation, and would be dropped before a worker saw them.
      for (const payload of [example, { ...example, installation: { id: pr.repository.installationId } }]) {
        expect(await post(name, JSON.stringify(payload)), `${name}.${example.action}`).toMatchObject({
          status: 202,
        });
      }
    }
  }
  await stage.idle();
  // The examples' repositories are not the simulator's, so it gives no token for them.
  const errors = stage.lathe
    .output()
    .split('\n')
    .filter((line) => /"level":[56]0/.test(line));
  expect(errors.filter((line) => !line.includes('The App is no longer installed'))).toEqual([]);
  expect(await pr.say('writer', '/lathe help')).toContain('/lathe process');
});
