import { createHmac } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { withGuessesCounted } from '../../app/api/access-guesses.ts';
import { createServer } from '../../app/api/server.ts';
import { checkChosenSecrets } from '../../app/cli/doctor/token-check.ts';
import { createProbotApp } from '../../app/github/probot-app.ts';
import { webhookRoute } from '../../app/github/webhook-route.ts';
import { createSetup } from '../../app/setup/index.ts';
import { startPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { openStore } from '../../lib/requests/store.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';

const LONG = 'made-up-admin-token-of-this-file';
const SHORT = 'made-up-1';

const dataDir = await mkdtemp(join(tmpdir(), 'lathe-guessing-'));
const { searchPath } = parseSettings({ PATH: process.env.PATH }, dataDir);
const redis = await startPrivateRedis({ dataDir, searchPath });
const store = await openStore({ socketPath: redis.socketPath }, 'fail-fast', () => {});

beforeEach(() => store.redis.flushall());
afterAll(async () => {
  await store.close();
  await redis.stop();
  await rm(dataDir, { recursive: true });
});

/** Two web servers that share only Redis, and take turns. Nothing listens: requests are injected. */
function servers(token) {
  const app = { id: 1, privateKey: '', webhookSecret: token };
  const settings = { ...parseSettings({ LATHE_API_TOKEN: token }, dataDir), app };
  const log = pino({ level: 'silent' });
  const setup = createSetup({ settings, onCreated: async () => {} });
  const both = [0, 1].map(() => {
    const context = {
      ...{ store, settings, github: undefined, redactor: createRedactor([]), now: () => new Date() },
      ...{ metrics: new Registry(), stopping: new AbortController().signal },
    };
    const server = createServer(context, log);
    server.register(async (webhooks) => {
      const probot = await createProbotApp(app, { store, apiUrl: 'http://127.0.0.1', log });
      await webhooks.register(webhookRoute(context, () => probot));
    });
    onTestFinished(() => server.close());
    return server.register(withGuessesCounted(context, setup.plugin));
  });
  let turn = 0;
  const send = (request) => both[turn++ % 2].inject(request);
  const status = async (request) => (await send(request)).statusCode;
  /** Sent all at once. Gives how many got each status. */
  async function flood(count, requestOf) {
    const statuses = await Promise.all(Array.from({ length: count }, (_, i) => status(requestOf(i))));
    return Object.fromEntries(statuses.map((one) => [one, statuses.filter((each) => each === one).length]));
  }
  return { send, status, flood, setupPath: setup.path };
}

const login = (token) => ({ method: 'POST', url: '/api/login', payload: { token } });
const bearer = (token, url = '/api/login', headers = {}) => ({
  url,
  headers: { authorization: `Bearer ${token}`, ...headers },
});
const behindProxy = (address, token) => bearer(token, '/api/login', { 'x-forwarded-for': address });

test.each([
  ['the login', 401, () => login('wrong')],
  ['the API', 401, (i) => bearer(`wrong-${i}`, '/api/intents')],
  ['the metrics', 401, (i) => bearer(`wrong-${i}`, '/metrics')],
  ['the event stream', 401, (i) => bearer(`wrong-${i}`, '/api/events')],
  ['a socket', 401, (i) => bearer(`wrong-${i}`, '/api/sprites/a/sessions/b/ws', { upgrade: 'websocket' })],
  ['a cookie', 401, (i, name) => ({ url: '/api/login', headers: { cookie: `${name}=wrong-${i}` } })],
  ['the setup page', 403, (i) => ({ url: `/setup?token=wrong-${i}` })],
])('guessing at %s is limited across servers, and locks out no long token', async (_, refusal, guess) => {
  const { send, status, flood, setupPath } = servers(LONG);
  const name = await store.tokens.logins.cookieName();
  const made = await store.tokens.create('ci', 'viewer', { actor: 'test', timestamp: new Date().toJSON() });

  expect(await flood(30, (i) => guess(i, name))).toEqual({ [refusal]: 20, 429: 10 });
  const { headers } = await send(guess(30, name));
  expect(Number(headers['retry-after'])).toSatisfy((seconds) => seconds > 0 && seconds <= 600);

  const [{ value }] = (await send(login(LONG))).cookies;
  const valid = [bearer(LONG), bearer(made), { url: '/api/login', cookies: { [name]: value } }, setupPath];
  expect(await Promise.all(valid.map(status))).toEqual([200, 200, 200, 200]);
});

test('a script that keeps sending one revoked token uses up one guess', async () => {
  const { flood } = servers(LONG);
  expect(await flood(30, () => bearer('revoked'))).toEqual({ 401: 30 });
});

test('past the limit, a right guess at a short token fares as a wrong one, until the window ends', async () => {
  const { status, flood } = servers(SHORT);
  // A page answers with a redirect, which would tell as much as a 401.
  expect(await flood(20, (i) => bearer(`wrong-${i}`, '/'))).toEqual({ 302: 20 });

  const right = [login(SHORT), bearer(SHORT), bearer(SHORT, '/')];
  expect(await Promise.all(right.map(status))).toEqual([429, 429, 302]);
  expect(await status(behindProxy('192.0.2.1', SHORT))).toBe(200);

  for (const key of await store.redis.keys('*:guesses*')) await store.redis.pexpire(key, 0);
  expect(await status(bearer(SHORT))).toBe(200);
});

test('what other clients guess never locks out a short token', async () => {
  const { status, flood } = servers(SHORT);
  const guesses = await flood(120, (i) => behindProxy(`198.51.100.${i}`, `wrong-${i}`));
  expect(guesses).toEqual({ 401: 100, 429: 20 });
  expect(await status(behindProxy('192.0.2.1', SHORT))).toBe(200);
});

test.each([
  ['hops before the last', (i, token) => behindProxy(`192.0.2.${i}, 198.51.100.1`, token)],
  ['ports', (i, token) => behindProxy(`198.51.100.1:${1000 + i}`, token)],
  ['addresses of one /64', (i, token) => behindProxy(`2001:db8::${i + 1}`, token)],
  [
    'headers, with no proxy',
    (i, token) => ({ ...behindProxy(`192.0.2.${i}`, token), remoteAddress: '198.51.100.1' }),
  ],
])('a guesser gains nothing by other %s', async (_, from) => {
  const { status, flood } = servers(SHORT);
  expect(await flood(30, (i) => from(i, `wrong-${i}`))).toEqual({ 401: 20, 429: 10 });
  expect([await status(from(30, SHORT)), await status(behindProxy('192.0.2.1', SHORT))]).toEqual([429, 200]);
});

test('a client that has used the short token keeps it, whoever guesses from its address', async () => {
  const { status, flood } = servers(SHORT);
  await status(bearer(SHORT));
  expect(await flood(300, () => login('wrong'))).toEqual({ 401: 20, 429: 280 });
  expect(await status(bearer(SHORT))).toBe(200);
});

const delivery = (secret, remoteAddress) => ({
  ...{ method: 'POST', url: '/api/github/webhooks', payload: '{}', remoteAddress },
  headers: {
    ...{ 'content-type': 'application/json', 'x-github-event': 'ping', 'x-github-delivery': '1' },
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update('{}').digest('hex')}`,
  },
});

test('guessing a short webhook secret is limited, even for the holder of a token, and stops no other sender', async () => {
  const { send, status, flood } = servers(SHORT);
  await status(bearer(SHORT));
  expect(await flood(30, (i) => delivery(`wrong-${i}`))).toEqual({ 401: 20, 429: 10 });
  const { statusCode, headers } = await send(delivery(SHORT));
  expect([statusCode, Number(headers['retry-after']) > 0]).toEqual([429, true]);
  expect(await status(delivery(SHORT, '192.0.2.1'))).toBe(202);
});

test('no guess locks out a long webhook secret', async () => {
  const { status, flood } = servers(LONG);
  expect(await flood(30, (i) => delivery(`wrong-${i}`))).toEqual({ 401: 30 });
  expect(await status(delivery(LONG))).toBe(202);
});

test('the doctor names each chosen secret that could be guessed', async () => {
  const found = (secret) =>
    checkChosenSecrets({
      ...parseSettings({ LATHE_API_TOKEN: secret }, dataDir),
      app: { id: 1, privateKey: '', webhookSecret: secret },
    });
  expect(JSON.stringify(await found(SHORT))).toMatch(/LATHE_API_TOKEN.*WEBHOOK_SECRET/);
  expect(await found(LONG)).toEqual([]);
});
