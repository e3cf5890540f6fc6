import { generateKeyPairSync } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newSessionId } from '../../lib/domain/intent/ids.ts';
import { runExec } from '../../lib/features/fleet/exec/exec.ts';
import { EXEC_LIMITS } from '../../lib/features/fleet/exec/limits.ts';
import { PendingText } from '../../lib/features/fleet/exec/text.ts';
import { INPUT_LIMITS, SESSION_KEYS } from '../../lib/features/fleet/records/sessions.ts';
import { writeIf } from '../../lib/infra/redis/atomic.ts';
import { openStore } from '../../lib/requests/store.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';
import { emptySandbox, serve, settingsWith } from './support.ts';

const SECRET = 'a-made-up-secret';
const store = { server: null, redis: null, sessions: null };

beforeAll(async () => {
  store.server = await startSharedRedis();
  Object.assign(store, await openStore({ url: store.server.url }, 'wait', () => {}));
});
afterAll(() => store.close().then(store.server.stop));

async function open(command, { limits = {}, variables = {}, allowedHosts = [], kind = 'bwrap' } = {}) {
  const { sessions, redis } = store;
  const { sandbox } = await emptySandbox(kind);
  const id = newSessionId();
  const opening = {
    id,
    sprite: id,
    intentId: 'int',
    command,
    token: 'jane',
    startedAt: new Date().toISOString(),
  };
  await writeIf(redis, [], sessions.writeToOpen(opening, {}).commands);
  const parts = {
    sessions,
    settings: settingsWith(variables),
    redactor: createRedactor([SECRET]),
    limits: { ...EXEC_LIMITS, ...limits },
  };
  const shell = { sandbox, env: {}, pathFirst: [], allowedHosts };
  return {
    id,
    run: () => runExec(parts, { sessionId: id, command }, shell, new AbortController().signal),
    text: async () => (await sessions.output(id).read()).map(({ value }) => value.data).join(''),
  };
}

test('a character, a secret and a key are whole when they reach the redactor, and a prompt does not wait', () => {
  const { privateKey } = generateKeyPairSync('ed25519');
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const text = new PendingText();
  const taken = [...Buffer.from(`€ ${SECRET}\n${key}name? `)].map((byte, ms) => {
    text.add(Buffer.of(byte), ms);
    return text.take(ms);
  });
  expect(taken.filter(Boolean)).toEqual([`€ ${SECRET}\n`, key]);
  expect(text.take(taken.length + 200)).toBe('name? ');
});

test('input that nobody attends is closed, and no command runs twice', async () => {
  const { id, run, text } = await open(`cat; echo ${SECRET}; printf '\\342\\202'`, {
    limits: { unattendedMs: 1 },
  });
  expect([await run(), await run()]).toEqual([{ exitCode: 0 }, { exitCode: 0 }]);
  expect(await text()).toBe('[redacted]\n\uFFFD');
  expect(await store.sessions.find(id)).toMatchObject({ status: 'closed', stdin: 'unattended' });
  const { record, output, ofSprite, input } = SESSION_KEYS;
  for (const key of [record, output, ofSprite])
    expect(await store.redis.ttl(key(id))).toBeGreaterThan(6 * 86_400);
  expect(await store.redis.exists(input(id))).toBe(0);
});

test('input past the limit is refused, and none before it is lost', async () => {
  const { id, run, text } = await open('wc -c');
  const send = (input) => store.sessions.send(id, input);
  const half = { type: 'stdin', data: 'line of 16 bytes'.repeat(INPUT_LIMITS.bytes / 32) };
  await store.sessions.attend(id);
  expect(await Promise.all([half, half, half].map(send))).toEqual(['sent', 'sent', 'full']);
  expect([await send({ type: 'eof' }), await run()]).toEqual(['sent', { exitCode: 0 }]);
  expect((await text()).slice(INPUT_LIMITS.bytes)).toBe(`${INPUT_LIMITS.bytes}\n`);
});

test.each([
  ['sleep 600', { limits: { idleMs: 300 } }, /stopped after .* minutes with no input or output/],
  ['while echo busy; do sleep 0.05; done', { limits: { totalMs: 300 } }, /stopped after \S+ minutes\.$/],
  ['true', { kind: 'none' }, /needs the sandbox/],
])('`%s` with %j closes its session with the reason', async (command, options, reason) => {
  const { id, run } = await open(command, options);
  const ending = { error: expect.stringMatching(reason) };
  expect(await run()).toEqual(ending);
  expect((await store.sessions.find(id)).ending).toEqual(ending);
});

test('a command reaches the allowed hosts, and no other', async () => {
  const hosts = [];
  for (const name of ['allowed', 'other']) {
    const server = await serve({ host: '127.0.0.2', port: 0 }, (_, response) => response.end(`${name}\n`));
    hosts.push(`127.0.0.2:${server.address().port}`);
  }
  const get = `node -e 'const { hostname, port } = new URL(process.env.HTTP_PROXY);
    http.get({ hostname, port, path: process.argv[1] }, (answer) => answer.pipe(process.stdout))'`;
  const { run, text } = await open(hosts.map((host) => `${get} http://${host}/`).join('; '), {
    variables: { LATHE_PRIVATE_HOSTS: hosts.join(',') },
    allowedHosts: [hosts[0]],
  });
  await run();
  expect(await text()).toMatch(/^allowed\nLathe: .*network\.allow/);
});
