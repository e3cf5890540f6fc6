import { request } from 'node:http';
import { fastify } from 'fastify';
import { Registry } from 'prom-client';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { controlPlane } from '../../app/api/index.ts';
import { TOKEN_ROLES } from '../../lib/domain/intent/callers.ts';
import { privateRedisSocket } from '../../lib/infra/redis/private-redis-folder.ts';
import { openStore } from '../../lib/requests/store.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { sharedStage } from './support/stage.ts';
import { createToken, logIn, revokeToken } from './support/tokens.ts';

const UPGRADE = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'bWFkZS11cC1rZXktMTIzNA==',
};

const stage = sharedStage();
const secrets = {};
const revokedLogin = {};
const table = [];

const bearer = (name) => ({ authorization: `Bearer ${secrets[name]}` });
const nameOf = ({ method, path }) => `${method} ${path}`;

/** Gives the status as soon as there is one, so an endless stream or a socket holds nothing up. */
function statusOf({ method, path }, headers) {
  const url = stage.api.origin + path.replace(/\{[^}]+\}/g, 'nothing');
  return new Promise((resolve, reject) => {
    const call = request(url, { method, headers, agent: false }).on('error', reject);
    for (const event of ['response', 'upgrade']) {
      call.on(event, ({ statusCode, socket }) => {
        resolve(statusCode);
        socket.destroy();
      });
    }
    // Not JSON: a refusal must come before that is noticed, and a call that is let in changes nothing.
    call.end(['POST', 'PUT', 'PATCH'].includes(method) ? '{' : undefined);
  });
}

beforeAll(async () => {
  await Promise.all(
    [...TOKEN_ROLES, 'revoked'].map(async (name) => {
      secrets[name] = await createToken(stage, name, name === 'revoked' ? 'admin' : name);
    }),
  );
  Object.assign(revokedLogin, await logIn(stage.api.origin, secrets.revoked));
  await revokeToken(stage, 'revoked');
  for (const [path, methods] of Object.entries((await stage.api.get('/api/openapi')).paths)) {
    for (const [method, { 'x-role': role, tags }] of Object.entries(methods)) {
      table.push({ method: method.toUpperCase(), path, role, isPage: tags?.includes('Dashboard') });
    }
  }
});

test('the table has every route of the router, and only the expected few are open', async () => {
  const store = await openStore({ socketPath: privateRedisSocket(stage.dataDir) }, 'fail-fast', () => {});
  const server = fastify();
  onTestFinished(() => server.close().finally(store.close));
  const routes = [];
  server.addHook('onRoute', ({ method, url, config }) => {
    const path = url.replace(/:(\w+)/g, '{$1}');
    // A HEAD route is its GET route's twin, and counts as that.
    for (const one of [method].flat())
      routes.push({ method: one === 'HEAD' ? 'GET' : one, path, role: config?.role ?? 'admin' });
  });
  const settings = parseSettings({}, stage.dir);
  await server.register(
    controlPlane({ store, settings, metrics: new Registry(), stopping: new AbortController().signal }),
  );

  const lines = (some) => [...new Set(some.map((route) => `${nameOf(route)} ${route.role}`))].sort();
  expect(lines(table)).toEqual(lines(routes));
  expect(
    table
      .filter(({ role, isPage }) => role === 'anyone' && !isPage)
      .map(nameOf)
      .sort(),
  ).toEqual(['GET /health', 'GET /health/ready', 'POST /api/login']);
  const changesByViewers = table.filter(({ method, role }) => method !== 'GET' && role === 'viewer');
  expect(changesByViewers.map(nameOf)).toEqual(['DELETE /api/login']);
});

test('of the dashboard, a stranger gets only the login page and its files', async () => {
  for (const page of table.filter(({ isPage }) => isPage)) {
    expect(nameOf(page)).toMatch(/^GET \/(?!api)/);
    const open = { '/login': 200, '/assets/{name}': 404 }[page.path];
    for (const headers of [{}, { cookie: revokedLogin.cookie }]) {
      expect(await statusOf(page, headers), nameOf(page)).toBe(open ?? 302);
    }
  }
});

test('every closed route refuses strangers with 401 and lesser roles with 403, and only the 403 is audited', async () => {
  const denials = [];
  const auditedBefore = (await stage.audit()).length;
  for (const route of table.filter(({ role }) => role !== 'anyone')) {
    const { method, path, role } = route;
    const { cookie, csrf } = await logIn(stage.api.origin, secrets[role]);
    const lesser = TOKEN_ROLES.slice(0, TOKEN_ROLES.indexOf(role));
    const cases = [
      ['no token', {}, 401],
      ['a wrong token', { authorization: 'Bearer wrong' }, 401],
      ['a revoked token', bearer('revoked'), 401],
      ['a revoked login', { cookie: revokedLogin.cookie, 'x-csrf-token': revokedLogin.csrf }, 401],
      ...lesser.map((name) => [name, bearer(name), 403]),
      ...(method === 'GET'
        ? [
            ['a socket with no token', UPGRADE, 401],
            ['a socket from another port', { ...UPGRADE, cookie, origin: 'http://127.0.0.1:1' }, 403],
            ['a socket from its own page', { ...UPGRADE, cookie, origin: stage.api.origin }, 'let in'],
          ]
        : [
            ['no CSRF token', { cookie }, 403],
            ['a wrong CSRF token', { cookie, 'x-csrf-token': revokedLogin.csrf }, 403],
          ]),
      [role, bearer(role), 'let in'],
      ['a login', { cookie, ...(method !== 'GET' && { 'x-csrf-token': csrf }) }, 'let in'],
    ];
    for (const [caller, headers, expected] of cases) {
      const status = await statusOf(route, headers);
      const isLetIn = status < 500 && ![401, 403].includes(status);
      expect(isLetIn ? 'let in' : status, `${nameOf(route)} with ${caller}`).toBe(expected);
    }
    if (method === 'GET') expect(await statusOf({ method: 'HEAD', path }, {}), `HEAD ${path}`).toBe(401);
    const attempted = nameOf(route).replace(/\{[^}]+\}/g, 'nothing');
    denials.push(...lesser.map((token) => ({ token, detail: { attempted } })));
  }
  const audited = (await stage.audit()).slice(auditedBefore).map((line) => JSON.parse(line));
  expect(audited.filter(({ event }) => event === 'denial')).toMatchObject(denials);
  expect(denials.length).toBeGreaterThan(5);
});

test.each(['GET /api', 'GET /api/nothing', 'DELETE /api/audit'])(
  '%s is a 404 only to those with a token',
  async (line) => {
    const [method, path] = line.split(' ');
    expect([
      await statusOf({ method, path }, {}),
      await statusOf({ method, path }, bearer('viewer')),
    ]).toEqual([401, 404]);
  },
);
