import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { expect, test } from 'vitest';
import { withEgress } from '../../lib/infra/proxy/egress.ts';
import { MAX_CONNECTIONS } from '../../lib/infra/proxy/forward-proxy.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { serveOutside } from './outside.ts';

function through(allow: string[] | 'public', variables: Record<string, string>, use) {
  const told = [];
  const access = { allow, onReached: (host) => told.push(host), onBlocked: (host) => told.push(host) };
  return withEgress(parseSettings(variables, '/').network, access, async ({ socketPath }) => {
    const send = (path, options = {}, body = undefined) =>
      request({ socketPath, path, agent: false, ...options }).end(body);
    async function ask(...args) {
      const [answer] = await once(send(...args), 'response');
      return { status: answer.statusCode, headers: answer.headers, body: await text(answer) };
    }
    async function tunnel(authority) {
      const [answer, socket] = await once(send(authority, { method: 'CONNECT' }), 'connect');
      return { status: answer.statusCode, socket: socket.on('error', () => {}) };
    }
    return use({ send, ask, tunnel, told, socketPath });
  });
}

test('a request arrives as it was sent, under the name that was checked, and a redirect is not followed', async () => {
  const { port } = await serveOutside(async (incoming, response) => {
    const seen = { url: incoming.url, headers: incoming.headers, body: await text(incoming) };
    response.writeHead(302, { location: '/next', 'set-cookie': ['a=1', 'b=2'] }).end(JSON.stringify(seen));
  }, '127.0.0.1');
  const host = `localhost:${port}`;
  await through([host], { LATHE_PRIVATE_HOSTS: `127.0.0.1:${port}` }, async ({ ask, told }) => {
    const headers = { host: 'other.invalid', authorization: 'mine', 'proxy-authorization': 'for the proxy' };
    const body = 'x'.repeat(1_000_000);
    const answer = await ask(`http://${host}/@a%2fb/../c?d='e'`, { method: 'PUT', headers }, body);
    await ask(`http://${host}`);

    expect(answer).toMatchObject({
      status: 302,
      headers: { location: '/next', 'set-cookie': ['a=1', 'b=2'] },
    });
    expect(JSON.parse(answer.body)).toEqual({
      url: "/@a%2fb/../c?d='e'",
      headers: { host, authorization: 'mine', 'content-length': '1000000', connection: 'close' },
      body,
    });
    expect(told).toEqual([host]);
  });
});

test('HTTPS passes through CONNECT, encrypted from end to end', async () => {
  // A shared key needs no certificate, and the proxy has it no more than it would have that.
  const psk = randomBytes(32);
  const tls = { ciphers: 'PSK+HIGH', maxVersion: 'TLSv1.2' };
  const body = 'x'.repeat(5_000_000);
  const { host } = await serveOutside(
    createHttpsServer({ ...tls, pskCallback: () => psk }, (_, response) => response.end(body)),
  );

  await through('public', { LATHE_PRIVATE_HOSTS: host }, async ({ tunnel, told }) => {
    const secure = connectTls({
      socket: (await tunnel(host)).socket,
      ...tls,
      pskCallback: () => ({ psk, identity: 'test' }),
      checkServerIdentity: () => {},
    });
    secure.write('GET / HTTP/1.0\r\n\r\n');
    expect((await text(secure)).split('\r\n\r\n')[1]).toHaveLength(body.length);
    expect(told).toEqual([host]);
  });
});

test('a blocked host gets no connection, and is told of once', async () => {
  const [unlisted, model] = await Promise.all([1, 2].map(() => serveOutside(() => {}, '127.0.0.1')));
  const variables = { LATHE_PRIVATE_HOSTS: model.host, LATHE_OPENAI_BASE_URL: `http://${model.host}/v1` };
  const expected = [
    { host: unlisted.host, because: 'private' },
    { host: `localhost:${unlisted.port}`, because: 'private' },
    { host: model.host, because: 'model' },
    { host: `localhost:${model.port}`, because: 'model' },
  ];
  await through('public', variables, async ({ ask, tunnel, told }) => {
    for (const { host } of expected) {
      expect(await ask(`http://${host}/`)).toMatchObject({
        status: 403,
        body: expect.stringContaining(host),
      });
      expect((await tunnel(host)).status).toBe(403);
    }
    expect((await ask('/v1/responses', { method: 'POST' })).status).toBe(400);
    expect((await tunnel('no-port')).status).toBe(400);
    expect(told).toEqual(expected);
  });
  expect([unlisted.connections(), model.connections()]).toEqual([0, 0]);
});

test('a server that is down or breaks off does not look like an answer', async () => {
  const { server, host } = await serveOutside(({ url, socket }, response) => {
    if (url === '/half') response.write('half', () => socket.destroy());
    else if (url === '/odd') socket.end('HTTP/1.1 099 Odd\r\n\r\n');
    else if (url === '/upgrade') socket.end('HTTP/1.1 101 Go\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n');
    else socket.resetAndDestroy();
  });
  await through([host], { LATHE_PRIVATE_HOSTS: host }, async ({ ask, tunnel }) => {
    await expect(ask(`http://${host}/half`)).rejects.toThrow();
    for (const path of ['reset', 'odd', 'upgrade'])
      expect((await ask(`http://${host}/${path}`)).status).toBe(502);
    server.close();
    expect((await ask(`http://${host}/`)).body).toContain('ECONNREFUSED');
    expect((await tunnel(host)).status).toBe(502);
  });
});

test('connections are bounded, and end with the client or the command', async () => {
  const { server, host } = await serveOutside(() => {});
  const closings = [];
  server.on('connection', (socket) => closings.push(once(socket, 'close')));

  const path = await through([host], { LATHE_PRIVATE_HOSTS: host }, async ({ send, tunnel, socketPath }) => {
    const waiting = send(`http://${host}/`).on('error', () => {});
    await once(server, 'request');
    for (let open = 1; open < MAX_CONNECTIONS; open++) expect((await tunnel(host)).status).toBe(200);
    expect((await tunnel(host)).status).toBe(503);
    waiting.destroy();
    await closings[0];
    expect((await tunnel(host)).status).toBe(200);
    return socketPath;
  });

  await Promise.all(closings);
  expect(existsSync(path)).toBe(false);
});
