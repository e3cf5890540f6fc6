import { existsSync } from 'node:fs';
import { readdir, readFile, watch } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startPrivateRedis, visitPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { isListening } from '../../lib/util/processes.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { ADMIN_TOKEN, apiAt } from './support/api.ts';
import { stageOnSharedRedis } from './support/redis.ts';
import { ownStage, PATH, sharedStage } from './support/stage.ts';
import { createToken, logIn, revokeToken, runLathe } from './support/tokens.ts';

const stage = sharedStage();

async function whoIs(origin, headers) {
  const response = await fetch(`${origin}/api/login`, { headers });
  const { data, error } = await response.json();
  return data?.name ?? `${response.status} ${error}`;
}

test('a token works as a bearer and through a login until it is revoked, and no secret is stored', async () => {
  const { origin } = stage.api;
  const secret = await createToken(stage, 'Jane', 'viewer');
  expect((await stage.api.as(secret).get('/api/login')).data).toEqual({
    name: 'Jane',
    role: 'viewer',
    csrf_token: null,
  });
  const { cookie, csrf, setCookie } = await logIn(origin, ` ${secret}\n`);
  expect(setCookie.split('; ').slice(1).sort()).toEqual([
    'HttpOnly',
    'Max-Age=604800',
    'Path=/',
    'SameSite=Lax',
  ]);
  const again = await (await fetch(`${origin}/api/login`, { headers: { cookie } })).json();
  expect(again.data).toEqual({ name: 'Jane', role: 'viewer', csrf_token: csrf });

  const answers = [
    [{ authorization: `bEARER  ${secret}` }, 'Jane'],
    [{ authorization: 'Basic b2Y6cHJveHk=', cookie: `other=%zz; ${cookie}` }, 'Jane'],
    [{}, '401 The Authorization header is missing.'],
    [{ authorization: secret }, '401 The Authorization header must have the form `Bearer <token>`.'],
    [{ authorization: 'Bearer wrong', cookie }, '401 The token is wrong, or was revoked.'],
  ];
  for (const [headers, answer] of answers) expect(await whoIs(origin, headers)).toBe(answer);

  await logIn(origin, ADMIN_TOKEN);
  const files = await readdir(join(stage.dataDir, 'redis'), { recursive: true });
  const aof = files.filter((name) => name.endsWith('.aof'));
  const stored = (
    await Promise.all(aof.map((name) => readFile(join(stage.dataDir, 'redis', name), 'latin1')))
  ).join('');
  expect(stored).toContain('Jane');
  for (const hidden of [secret, ADMIN_TOKEN, csrf, cookie.split('=')[1]])
    expect(stored).not.toContain(hidden);
  const lifetimes = await stage.redis(async (redis) =>
    Promise.all((await redis.keys('*:login:*')).map((key) => redis.ttl(key))),
  );
  expect(Math.min(...lifetimes)).toBeGreaterThan(600_000);
  expect(createRedactor([]).redactQuickly(`x${secret}0`)).toBe('x[redacted]0');

  await revokeToken(stage, 'jane');
  expect(await whoIs(origin, { cookie })).toContain('no cookie holds a current login');
  expect(await whoIs(origin, { authorization: `Bearer ${secret}` })).toContain('revoked');
  expect(await logIn(origin, secret)).toMatchObject({ status: 401, code: 'UNAUTHORIZED', cookie: undefined });

  await revokeToken(stage, 'Jane');
  expect(JSON.parse((await runLathe(stage, ['token', 'list', '--json'])).stdout)).toEqual([
    { name: 'Jane', role: 'viewer', created_at: expect.any(String), revoked_at: expect.any(String) },
  ]);
  const about = { actor: expect.stringMatching(/^cli:./), detail: { name: 'Jane', role: 'viewer' } };
  expect((await stage.api.get('/api/audit')).data).toMatchObject([
    { event: 'token-revoked', ...about },
    { event: 'token-created', ...about },
  ]);
  expect((await runLathe(stage, ['token', 'create', 'JANE', '--role', 'admin'])).stderr).toContain(
    'is taken',
  );
});

test.each([
  [['create', 'lathe_api_Token', '--role', 'admin'], "the token in Lathe's settings"],
  [['create', 'two words', '--role', 'admin'], "A token's name"],
  [['create', 'ci'], '--role'],
  [['revoke', 'nobody'], 'is named nobody'],
  [['revoke', `lathe_token_${'0'.repeat(48)}`], 'That is a secret'],
])('lathe token %j says what is wrong', async (args, words) => {
  expect(await runLathe(stage, ['token', ...args])).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});

test('a login is for pages of the same origin, also behind a proxy, and ends at logout', async () => {
  const { origin } = stage.api;
  const outside = 'https://lathe.example';
  const cases = [
    [{ origin }, 'plain'],
    [{ origin: 'http://127.0.0.1:1', 'sec-fetch-site': 'same-site' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: outside }, 403],
    [{ origin: outside, 'sec-fetch-site': 'same-origin' }, 'secure'],
    [{ origin: outside, 'x-forwarded-host': 'lathe.example:443, inner' }, 'secure'],
    [{ 'x-forwarded-proto': 'https' }, 'secure'],
  ];
  for (const [headers, outcome] of cases) {
    const { status, setCookie } = await logIn(origin, ADMIN_TOKEN, headers);
    const got = setCookie ? (setCookie.includes('; Secure') ? 'secure' : 'plain') : status;
    expect([headers, got]).toEqual([headers, outcome]);
  }

  const first = await logIn(origin, ADMIN_TOKEN);
  const { cookie, csrf } = await logIn(origin, ADMIN_TOKEN, { cookie: first.cookie });
  expect(await whoIs(origin, { cookie: first.cookie })).toContain('401');
  const logOut = (token) =>
    fetch(`${origin}/api/login`, { method: 'DELETE', headers: { cookie, 'x-csrf-token': token } });
  expect((await logOut(first.csrf)).status).toBe(403);
  expect((await logOut(csrf)).headers.get('set-cookie')).toContain('Max-Age=0');
  expect(await whoIs(origin, { cookie })).toContain('401');
});

test('a login holds on every web process that has its token, and has a cookie of its installation’s own', async () => {
  const shared = await stageOnSharedRedis();
  const serve = async (settings) => (await shared.serve(['--no-worker'], settings)).origin;
  const [secret, one, two, changed] = await Promise.all([
    createToken(shared, 'ci', 'operator'),
    serve({ LATHE_PUBLIC_URL: 'https://lathe.example' }),
    serve({}),
    serve({ LATHE_API_TOKEN: 'another-made-up-token' }),
  ]);
  const [named, setting] = [
    await logIn(one, secret),
    await logIn(one, ADMIN_TOKEN, { origin: 'https://lathe.example' }),
  ];
  expect(named.setCookie).toContain('; Secure');
  expect(await whoIs(changed, { cookie: named.cookie })).toBe('ci');
  expect(await whoIs(two, { cookie: setting.cookie })).toBe('LATHE_API_TOKEN');
  expect(await whoIs(changed, { cookie: setting.cookie })).toContain('401');

  const elsewhere = await logIn(stage.api.origin, ADMIN_TOKEN);
  const both = { cookie: `${elsewhere.cookie}; ${named.cookie}` };
  expect([await whoIs(two, both), await whoIs(stage.api.origin, both)]).toEqual(['ci', 'LATHE_API_TOKEN']);
  expect(existsSync(join(shared.dataDir, 'redis'))).toBe(false);
});

test('tokens can be made before the first start and during it, and with none the 401 says how', async () => {
  const fresh = await ownStage({ LATHE_API_TOKEN: '' });
  // So long that the sockets need a link.
  fresh.env.LATHE_DATA_DIR = join(fresh.dir, 'data-'.repeat(20));
  const [early] = await Promise.all([createToken(fresh, 'a', 'admin'), createToken(fresh, 'b', 'viewer')]);
  expect(existsSync(join(fresh.env.LATHE_DATA_DIR, 'redis', 'redis.sock'))).toBe(false);
  await Promise.all([revokeToken(fresh, 'b'), fresh.serve()]);
  const api = apiAt(fresh.api.origin, early);
  expect((await api.get('/api/login')).data.role).toBe('admin');
  expect((await runLathe(fresh, ['token', 'list'])).stdout).toMatch(/^b +viewer +\S+Z +\S+Z$/m);

  await revokeToken(fresh, 'a');
  for (const refusal of [
    await api.get('/api/login'),
    await api.as('').get('/api/audit'),
    await logIn(api.origin, 'x'),
  ]) {
    expect(refusal).toMatchObject({ status: 401, error: expect.stringContaining('`lathe token create') });
  }
});

test('a server waits for a command that is running the private Redis', async () => {
  const dataDir = join(stage.dir, 'visited');
  const options = { dataDir, searchPath: parseSettings({ PATH }, dataDir).searchPath };
  const command = await visitPrivateRedis(options);
  const starting = startPrivateRedis(options);
  // The lock file comes and goes each time that the server looks.
  let changes = 0;
  for await (const { filename } of watch(join(dataDir, 'redis'))) {
    if (filename === 'claim.lock' && ++changes > 4) break;
  }
  await command.stop();
  const server = await starting;
  onTestFinished(server.stop);
  await (await visitPrivateRedis(options)).stop();
  expect(await isListening(server.socketPath)).toBe(true);
});

test('a token that asks too often is told when to come back, and no other token, probe or webhook suffers', async () => {
  const limited = await ownStage({ LATHE_API_REQUESTS_PER_MINUTE: '3' });
  await limited.serve();
  const other = limited.api.as(await createToken(limited, 'other', 'viewer'));
  async function statuses(api, path = '/api/intents') {
    const answers = [];
    while (answers.length < 4) answers.push((await api.get(path)).status);
    return answers;
  }
  expect(await statuses(limited.api.as('a-wrong-guess'))).toEqual([401, 401, 401, 429]);
  expect(await statuses(limited.api)).toEqual([200, 200, 200, 429]);
  const { code, error, headers } = await limited.api.get('/api/runs');
  expect([code, error]).toEqual([
    'RATE_LIMITED',
    expect.stringContaining('more than 3 requests in a minute'),
  ]);
  expect(Number(headers.get('retry-after'))).toSatisfy((seconds) => seconds > 0 && seconds <= 60);

  expect((await other.get('/api/intents')).status).toBe(200);
  expect(await statuses(limited.api, '/health')).toEqual([200, 200, 200, 200]);
  expect(await (await limited.pullRequest()).say('writer', '/lathe help')).toContain('/lathe process');
});
