import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { ADMIN_TOKEN } from './support/api.ts';
import { ownStage, sharedStage } from './support/stage.ts';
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
