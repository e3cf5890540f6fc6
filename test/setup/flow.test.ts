import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { loadSettings } from '../../app/cli/environment.ts';
import { inspectApp } from '../../lib/infra/github/inspect.ts';
import { ANTHROPIC_KEY, open, startSetup } from './support.ts';

const modeOf = async (path) => ((await stat(path)).mode & 0o777).toString(8);

test('the App is created, saved, started and installed', async () => {
  const { github, link, dataDir, file, log, token, onCreated, register, saved } = await startSetup();
  expect((await open(link)).valueOf('token')).toBe(token);
  let settings: Awaited<ReturnType<typeof loadSettings>>;
  onCreated.mockImplementation(async () => {
    settings = await loadSettings({ LATHE_DATA_DIR: dataDir });
  });

  const callback = await register();
  const done = await open(callback);

  expect(done.status).toBe(200);
  expect(done.markup).toContain('/lathe help');
  expect(github.app).toMatchObject({ name: 'Lathe acme', owner: 'acme' });
  expect(await saved()).toEqual({
    APP_ID: String(github.app.id),
    PRIVATE_KEY: github.app.privateKey,
    WEBHOOK_SECRET: github.app.webhookSecret,
    LATHE_PUBLIC_URL: 'https://lathe.example.com',
    LATHE_ANTHROPIC_API_KEY: ANTHROPIC_KEY,
  });
  expect([await modeOf(dataDir), await modeOf(file)]).toEqual(['700', '600']);
  expect(await readdir(dataDir)).toEqual(['settings.env']);
  for (const secret of [
    token,
    ANTHROPIC_KEY,
    github.app.webhookSecret,
    new URL(callback).searchParams.get('code'),
  ]) {
    expect(done.markup + log.join('')).not.toContain(secret);
  }

  await open(/class="button" href="([^"]+)"/.exec(done.markup)[1]);
  const asApp = inspectApp({ apiUrl: `${github.url}/api/v3`, app: settings.app });
  expect(await asApp.installations()).toMatchObject([{ account: { login: 'acme' } }]);
  expect(await asApp.hook()).toMatchObject({ url: 'https://lathe.example.com/api/github/webhooks' });
});

test('the manifest is for a private App, and holds no secret', async () => {
  const { github, origin, token, submit } = await startSetup();
  const review = await submit({ ownerKind: 'user', owner: 'a'.repeat(39) });
  expect(review.action).toMatch(new RegExp(`^${github.url}/settings/apps/new\\?state=\\w{48}$`));
  const manifest = JSON.parse(review.valueOf('manifest'));
  expect(manifest).toMatchObject({ public: false, redirect_url: `${origin}/setup/callback` });
  expect(manifest.name).toHaveLength(34);
  expect(review.markup).not.toContain(ANTHROPIC_KEY);
  expect(review.markup).not.toContain(token);
});

test.each([
  ['http://localhost:8443', 'http://localhost:8443/setup/callback'],
  ['https://example.com', 'https://example.com/lathe/setup/callback'],
])('a browser at %s is sent back there', async (origin, redirect_url) => {
  const { submit } = await startSetup();
  const review = await submit({ publicUrl: 'https://example.com/lathe' }, { origin });
  expect(JSON.parse(review.valueOf('manifest'))).toMatchObject({ redirect_url });
});

describe('the link', () => {
  test('is refused without its token', async () => {
    const { origin, link, token, submit } = await startSetup();
    const tries = [
      open(`${origin}/setup`),
      open(link.slice(0, -1)),
      open(`${link}&token=x`),
      submit({ token: '' }),
    ];
    for (const page of await Promise.all([...tries, open(`${origin}/setup`, { method: 'POST' })])) {
      expect(page.status).toBe(403);
      expect(page.markup).toContain('lathe serve');
      expect(page.markup).not.toContain(token);
    }
  });

  test('is dead once the App exists, and so is a trip begun in another tab', async () => {
    const { link, submit, register, saved } = await startSetup();
    const otherTab = await register({ owner: 'other' });
    await open(await register());
    const before = await saved();
    const pages = await Promise.all([open(link), submit(), open(otherTab)]);
    expect(pages.map(({ status }) => status)).toEqual([410, 410, 410]);
    expect(await saved()).toEqual(before);
  });

  test('is kept out of Referer, caches and frames', async () => {
    const { github, link } = await startSetup();
    const { headers } = await open(link);
    expect(headers.get('referrer-policy')).toBe('strict-origin');
    expect(headers.get('cache-control')).toBe('no-store');
    expect(headers.get('content-security-policy').split('; ')).toEqual(
      expect.arrayContaining([
        "default-src 'none'",
        "frame-ancestors 'none'",
        `form-action 'self' ${github.url}`,
      ]),
    );
  });
});

describe('the way back from GitHub', () => {
  test('a wrong state changes nothing, and does not spend the code', async () => {
    const { github, onCreated, register, saved } = await startSetup();
    const callback = await register();
    for (const state of ['state=wrong', '']) {
      expect((await open(callback.replace(/state=\w+/, state))).status).toBe(403);
    }
    expect(github.requests.filter(({ path }) => path.includes('conversions'))).toEqual([]);
    expect(await saved()).toEqual({});
    expect(onCreated).not.toHaveBeenCalled();
    expect((await open(callback)).status).toBe(200);
  });

  test('loading it twice at once starts Lathe once', async () => {
    const { onCreated, register } = await startSetup();
    const callback = await register();
    const [first, second] = await Promise.all([open(callback), open(callback)]);
    expect([first.status, second.markup]).toEqual([200, first.markup]);
    expect(onCreated).toHaveBeenCalledOnce();
  });

  test('after an outage, a reload finishes', async () => {
    const { github, register } = await startSetup();
    const callback = await register();
    github.failNext({ method: 'POST', path: /conversions/, status: 503 });
    const failure = await open(callback);
    expect(failure.status).toBe(502);
    expect(failure.markup).not.toContain(new URL(callback).searchParams.get('code'));
    expect((await open(callback)).status).toBe(200);
  });

  test('a start that fails leaves the App saved, and shows why', async () => {
    const { onCreated, register, saved } = await startSetup();
    onCreated.mockRejectedValue(new Error(`No <sandbox> for ${ANTHROPIC_KEY}`));
    const { markup } = await open(await register());
    expect(markup).toContain('The App is saved');
    expect(markup).toContain('No &#60;sandbox&#62; for [redacted]');
    expect(await saved()).toHaveProperty('PRIVATE_KEY');
  });
});

describe('saving', () => {
  test('a data folder that cannot be written stops the trip before GitHub', async () => {
    const { dataDir, submit } = await startSetup();
    await writeFile(dataDir, 'a file in the way');
    const page = await submit();
    expect([page.status, page.action, page.valueOf('owner')]).toEqual([500, 'setup', 'acme']);
    expect(page.markup).toContain('Cannot write');
  });

  test('a key that could not be saved is held until a reload saves it', async () => {
    const { github, dataDir, onCreated, register, saved } = await startSetup();
    const callback = await register();
    await rm(dataDir, { recursive: true });
    await writeFile(dataDir, 'a file in the way');
    expect((await open(callback)).markup).toContain('Do not stop Lathe');
    expect(onCreated).not.toHaveBeenCalled();
    await rm(dataDir);
    expect((await open(callback)).status).toBe(200);
    expect(await saved()).toMatchObject({ PRIVATE_KEY: github.app.privateKey });
  });

  test('other variables are kept, and a proxy that is no longer wanted is not', async () => {
    const { dataDir, file, register, saved } = await startSetup();
    const command = `agent --say 'it is "$HOME"' # \\n`;
    await mkdir(dataDir);
    await writeFile(file, `LATHE_RUNNER_COMMAND=\`${command}\`\nWEBHOOK_PROXY_URL=https://smee.io/old`, {
      mode: 0o644,
    });
    await open(await register());
    expect(await saved()).toMatchObject({ LATHE_RUNNER_COMMAND: command });
    expect(await saved()).not.toHaveProperty('WEBHOOK_PROXY_URL');
    expect(await modeOf(file)).toBe('600');
  });
});
