import { describe, expect, test } from 'vitest';
import { judgeInstallations } from '../../app/cli/doctor/grants.ts';
import { judgeDeliveries } from '../../app/cli/doctor/webhooks.ts';
import { readManifest } from '../../lib/infra/github/manifest.ts';
import { freePort, startServices } from './support.ts';

test('a sound set-up passes every check, by reading alone', async () => {
  const { github, modelRequests, examine, openPullRequest } = await startServices();
  await openPullRequest();
  const { isWell, text, checks } = await examine({ LATHE_SANDBOX: 'bwrap', LATHE_CONDA_CHANNEL: 'none' });
  const names =
    'Credentials,Permissions,Installations,Webhook,Deliveries,Redis,Sandbox,Toolchains,Runner,Model key';
  expect(checks).toEqual(
    Object.fromEntries(names.split(',').map((name) => [name, expect.stringMatching(/^ok .*\n$/)])),
  );
  expect(isWell).toBe(true);
  expect(text).toMatch(/`lathe` branch.*\n.*bypass list\.$/);
  expect(new Set(github.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  expect(modelRequests).toEqual(['GET /v1/models']);
});

describe('credentials that fail hide no local check', () => {
  test.each([
    ['none', async () => ({ APP_ID: '', PRIVATE_KEY: '', WEBHOOK_SECRET: '' }), 'lathe serve'],
    ["another App's id", async () => ({ APP_ID: '999999' }), 'APP_ID'],
    ['GitHub out of reach', async () => ({ GHE_HOST: `127.0.0.1:${await freePort()}` }), 'can reach'],
  ])('%s', async (_, changes, advice) => {
    const { examine } = await startServices();
    const { isWell, checks } = await examine(await changes());
    expect(isWell).toBe(false);
    expect(checks.Credentials).toMatch(new RegExp(`^failed .*${advice}`));
    expect(checks['Model key']).toMatch(/^ok/);
  });
});

test('one request that fails hides no other', async () => {
  const { github, examine } = await startServices();
  github.failNext({ method: 'GET', path: /installations/, status: 500 });
  const { checks } = await examine();
  expect(checks.Installations).toMatch(/^failed GitHub answered 500/);
  expect(checks.Webhook).toMatch(/^ok/);
});

test('missing and spare permissions are named, with the page that changes them', async () => {
  const { github, examine } = await startServices();
  Object.assign(github.app.permissions, { checks: 'read', workflows: 'write', secrets: 'read' });
  github.app.events = github.app.events.filter((event) => event !== 'issue_comment');
  const { Permissions } = (await examine()).checks;
  expect(Permissions).toMatch(/^failed The App lacks checks: write, the issue_comment event\./);
  expect(Permissions).toMatch(/^warning .*needs: secrets: read\./m);
  expect(Permissions).toContain(`${github.url}/settings/apps/lathe/permissions`);
});

describe('installations', () => {
  test('with none, the link to install is given', async () => {
    const { examine } = await startServices();
    expect((await examine()).checks.Installations).toMatch(/^failed .*lathe\/installations\/new/);
  });

  test('one that is behind the App or suspended fails', async () => {
    const manifest = await readManifest();
    const app = { permissions: manifest.default_permissions, events: manifest.default_events };
    const installed = { ...app, account: { login: 'acme' }, html_url: 'https://github.test/installation' };
    const behind = { ...installed, permissions: { ...app.permissions, contents: 'read' } };
    const suspended = { ...installed, suspended_at: '2026-01-01T00:00:00Z' };
    const { statuses, ...older } = app.permissions;
    const all = [installed, { ...installed, permissions: older }, behind, suspended];
    expect(judgeInstallations(all, app, manifest)).toMatchObject([
      { level: 'ok' },
      { level: 'warning', found: 'acme has not accepted statuses: read.' },
      { level: 'failed', found: 'acme has not accepted contents: write.' },
      { level: 'failed', found: 'Suspended on acme.' },
    ]);
  });
});

test.each([
  ['https://lathe.test/', {}, /^failed .*does not listen/],
  ['https://smee.io/one', {}, /^failed .*set WEBHOOK_PROXY_URL/],
  ['https://smee.io/one', { WEBHOOK_PROXY_URL: 'https://smee.io/two' }, /^failed .*to https:..smee.io.two/],
  ['https://smee.io/one', { WEBHOOK_PROXY_URL: 'https://smee.io/one' }, /^ok/],
  ['https://old.test/api/github/webhooks', {}, /^warning .*not to LATHE_PUBLIC_URL/],
  [
    'https://a:password@lathe.test/api/github/webhooks',
    { LATHE_PUBLIC_URL: '' },
    /^ok .* https:..lathe.test/,
  ],
])('the webhook URL %s with %j', async (url, changes, finding) => {
  const { github, examine } = await startServices();
  github.deliverTo(url);
  expect((await examine(changes)).checks.Webhook).toMatch(finding);
});

describe('deliveries', () => {
  test('a wrong secret is named, and stays a warning until the lost webhook is redelivered', async () => {
    const { github, receiver, examine, openPullRequest } = await startServices();
    const deliveries = async () => (await examine()).checks.Deliveries;
    expect(await deliveries()).toMatch(/^warning GitHub has sent nothing/);
    receiver.status = 401;
    const pull = await openPullRequest();
    expect(await deliveries()).toMatch(/^failed .*WEBHOOK_SECRET/);
    receiver.status = 202;
    await pull.comment('writer', '/lathe help');
    expect(await deliveries()).toMatch(/^warning .*1 of the last 2 did not.*advanced/);
    await github.redeliver(github.deliveries[0]);
    expect(await deliveries()).toMatch(/^ok 2 of the last 2/);
  });

  test('a server that is down is named', async () => {
    const { github, examine, openPullRequest } = await startServices();
    github.deliverTo(`http://127.0.0.1:${await freePort()}/api/github/webhooks`);
    await openPullRequest();
    expect((await examine()).checks.Deliveries).toMatch(
      /^failed .*failed to connect.*`lathe serve` is running/,
    );
  });

  test('the ping that a new App could not yet verify is no failure', () => {
    const ping = { guid: 'a', event: 'ping', status_code: 503 };
    expect(judgeDeliveries([ping], {}, 'https://github.test').level).toBe('warning');
  });
});
