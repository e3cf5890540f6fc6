import { setTimeout as sleep } from 'node:timers/promises';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { limitAnonymousBodies } from '../../app/api/anonymous-bodies.ts';
import { stalledUpload } from '../scenarios/support/uploads.ts';

const jsonOf = (bytes) => Buffer.from(`"${'x'.repeat(bytes - 2)}"`);

async function serverWith(limits) {
  const server = fastify({ forceCloseConnections: true });
  limitAnonymousBodies(server, { maxBytes: 1_000_000, timeoutMs: 60_000, ...limits });
  server.addHook('onRequest', async (request) => {
    request.caller = request.headers.authorization;
  });
  server.post('/', async () => 'taken');
  onTestFinished(() => server.close());
  const url = await server.listen({ host: '127.0.0.1', port: 0 });
  return async (bytes, headers = {}) => {
    const upload = stalledUpload(url, jsonOf(bytes), headers);
    await upload.sent;
    await sleep(20);
    return upload;
  };
}

test('a large body gets room from smaller ones that have stalled', async () => {
  const start = await serverWith({});
  const stalled = [await start(300_000), await start(300_000), await start(300_000)];
  expect(await (await start(500_000)).finish()).toBe(200);
  expect(await Promise.all(stalled.map(({ finish }) => finish()))).toEqual([503, 503, 200]);
});

test('requests that send nothing are bounded too', async () => {
  const start = await serverWith({ maxBytes: 40_000 });
  const silent = [await start(2), await start(2), await start(2)];
  expect(await Promise.all(silent.map(({ finish }) => finish()))).toEqual([503, 200, 200]);
});

test('a body that was finished, given up or refused leaves its room to others', async () => {
  const start = await serverWith({});
  const waiting = await start(400_000);
  await (await start(400_000)).finish();
  (await start(400_000)).abort();
  expect(await (await start(400_000, { 'content-type': 'text/html' })).status).toBe(415);
  expect(await (await start(400_000)).finish()).toBe(200);
  expect(await waiting.finish()).toBe(200);
});

test("a stranger's body has a deadline, and a known caller's is left alone", async () => {
  const start = await serverWith({ maxBytes: 100_000, timeoutMs: 100 });
  const known = await start(200_000, { authorization: 'known' });
  expect(await (await start(100)).status).toBe(408);
  expect(await known.finish()).toBe(200);
});
