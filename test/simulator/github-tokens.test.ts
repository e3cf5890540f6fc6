import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { appJwt, bareGitHub, githubWithPull } from './github-support.ts';

test('the App is known only by a current JWT signed with its key', async () => {
  const { github, api } = await bareGitHub();
  const now = Math.floor(Date.now() / 1000);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const refused = [
    undefined,
    'not-a-jwt',
    appJwt(github.app, {}, privateKey.export({ type: 'pkcs1', format: 'pem' })),
    appJwt(github.app, { iss: github.app.id + 1 }),
    appJwt(github.app, { exp: now - 1 }),
    appJwt(github.app, { exp: now + 3600 }),
    appJwt(github.app, { iat: now + 300 }),
  ];
  for (const jwt of refused) expect((await api(jwt, 'GET /app')).status).toBe(401);
  expect((await api(appJwt(github.app), 'GET /app')).body).toMatchObject({
    id: github.app.id,
    slug: 'lathe',
  });
});

test("a JWT and an installation token cannot do each other's work", async () => {
  const { github, api, token } = await githubWithPull();
  expect((await api(token, 'GET /app/installations')).status).toBe(401);
  expect((await api(appJwt(github.app), 'GET /repos/acme/shop')).status).toBe(401);
  expect((await api(appJwt(github.app), 'GET /users/lathe[bot]')).status).toBe(401);
});

test('a token is long, and once expired gets 401 from REST and git', async () => {
  const { github, repo, token, inRepo, git } = await githubWithPull();
  expect(token).toMatch(/^ghs_[\w.-]{500,}$/);
  expect(github.issuedTokens).toEqual([token]);
  expect((await inRepo('GET ')).body.clone_url).toBe(repo.cloneUrl);

  github.expireTokens();
  expect((await inRepo('GET ')).status).toBe(401);
  expect((await git(token, 'ls-remote', repo.cloneUrl)).failed).toBe(true);
  expect(github.requests.at(-1)).toEqual({ method: 'GET', path: '/acme/shop.git/info/refs', status: 401 });
});

test('a token reaches only the repositories that it was narrowed to, in its own installation', async () => {
  const { github, repo, api, git, mint, token: whole } = await githubWithPull();
  const vault = await github.createRepository({ owner: 'acme', name: 'vault', private: true });
  await github.createRepository({ owner: 'rival', name: 'vault', private: true });

  for (const narrowing of [{ repository_ids: [repo.id] }, { repositories: ['shop'] }]) {
    const { token } = (await mint(narrowing)).body;
    expect((await api(token, 'GET /repos/acme/shop')).status).toBe(200);
    expect((await api(token, 'GET /repos/acme/vault')).status).toBe(404);
    expect((await git(token, 'ls-remote', vault.cloneUrl)).stderr).toContain('Repository not found');
  }
  expect((await git(whole, 'ls-remote', vault.cloneUrl)).stdout).toContain('refs/heads/main');
  expect((await api(whole, 'GET /repos/rival/vault')).status).toBe(404);
});

test('a token has only the permissions that it was narrowed to', async () => {
  const { repo, api, git, mint } = await githubWithPull({ isPrivate: true });
  const { token } = (await mint({ permissions: { contents: 'read', issues: 'write' } })).body;

  const comment = await api(token, 'POST /repos/acme/shop/issues/1/comments', { body: 'Hello' });
  expect(comment.status).toBe(403);
  expect(comment.headers.get('x-accepted-github-permissions')).toBe('pull_requests=write');
  expect((await git(token, 'clone', repo.cloneUrl, 'work')).failed).toBe(false);
  expect((await git(token, '-C', 'work', 'push', 'origin', 'HEAD:new')).stderr).toContain(
    'denied to lathe[bot]',
  );
});

test('a token cannot be wider than the installation', async () => {
  const { mint } = await githubWithPull();
  expect((await mint({ permissions: { workflows: 'write' } })).status).toBe(422);
  expect((await mint({ repositories: ['elsewhere'] })).status).toBe(422);
});

test('the manifest flow makes an App with what the manifest asks for, and its code works once', async () => {
  const { github, api, hookUrl } = await bareGitHub({ app: false });
  expect(() => github.app).toThrow('no App');
  const manifest = {
    name: 'Lathe for Acme',
    url: 'https://lathe.example',
    hook_attributes: { url: `${hookUrl}/new` },
    redirect_url: 'https://lathe.example/done',
    default_permissions: { checks: 'write' },
    default_events: ['check_run'],
  };
  const submit = (sent) =>
    fetch(`${github.url}/organizations/acme/settings/apps/new?state=abc`, {
      method: 'POST',
      body: new URLSearchParams({ manifest: JSON.stringify(sent) }),
      redirect: 'manual',
    });
  expect((await submit({ ...manifest, url: undefined })).status).toBe(422);
  expect(github.violations.splice(0)).toEqual([expect.stringContaining('Invalid GitHub App configuration')]);

  const back = new URL((await submit(manifest)).headers.get('location'));
  expect(back.href).toMatch(/^https:\/\/lathe\.example\/done\?code=\w+&state=abc$/);
  const conversion = `POST /app-manifests/${back.searchParams.get('code')}/conversions`;
  const { body: app } = await api(undefined, conversion);
  expect(app).toMatchObject({ slug: 'lathe-for-acme', owner: { login: 'acme', type: 'Organization' } });
  expect(app.permissions).toEqual({ metadata: 'read', checks: 'write' });
  expect((await api(undefined, conversion)).status).toBe(404);

  const jwt = appJwt({ id: app.id, privateKey: app.pem });
  expect((await api(jwt, 'GET /app/hook/config')).body.url).toBe(`${hookUrl}/new`);
  expect((await api(jwt, 'GET /app/installations')).body).toEqual([]);
  await fetch(`${app.html_url}/installations/new`);
  expect((await api(jwt, 'GET /app/installations')).body).toMatchObject([{ account: { login: 'acme' } }]);
});
