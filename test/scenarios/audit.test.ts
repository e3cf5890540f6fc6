import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, test } from 'vitest';
import { EMPTY_CHAIN, extendChain } from '../../lib/domain/intent/audit.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { sharedStage } from './support/stage.ts';
import { createToken, runLathe } from './support/tokens.ts';

const OLD_LINES = 6000;

const stage = sharedStage();
const hashOf = (line) => createHash('sha256').update(line).digest('hex');
const old = extendChain(
  EMPTY_CHAIN,
  Array.from({ length: OLD_LINES }, (_, index) => ({
    event: index === 2 ? 'head-advanced' : 'denial',
    timestamp: '2026-01-15T12:00:00.000Z',
    actor: 'stranger',
    detail: { reason: `理由 \u2028 🙂 \r\n ${index}` },
  })),
);
const viewer = {};

async function verify(args = [], options = {}) {
  const { exitCode, stdout, stderr } = await runLathe(stage, ['audit', 'verify', ...args], options);
  return `${exitCode} ${stdout}${stderr}`;
}

beforeAll(async () => {
  await stage.redis((redis) =>
    redis.multi().rpush(KEYS.audit, old.lines).set(KEYS.auditHead, old.head).exec(),
  );
  Object.assign(viewer, stage.api.as(await createToken(stage, 'reader', 'viewer')));
});

test('the API pages from the newest line while the log grows, and a search of a long log goes by stages', async () => {
  const source = { type: 'operator', id: 'jane' };
  const { data: intent } = await stage.api.post('/api/intents', {
    kind: 'action',
    source,
    summary: 'Deploy',
  });
  await stage.api.post(`/api/intents/${intent.id}/reject`, {
    actor: 'operator:jane',
    reason: `See ${viewer.token}`,
  });
  const lines = await stage.audit();
  const first = await viewer.get('/api/audit?limit=2');
  expect(first.data[0]).toMatchObject({
    sequence: lines.length,
    event: 'transition',
    actor: 'operator:jane',
    token: 'LATHE_API_TOKEN',
    intent_id: intent.id,
    repository: null,
    detail: { to: 'rejected', reason: 'See [redacted]' },
    previous: first.data[1].hash,
    hash: hashOf(lines.at(-1)),
  });
  await viewer.post('/api/intents', {});
  const second = await viewer.get(`/api/audit?limit=200&cursor=${first.next_cursor}`);
  expect(second.data.map(({ hash }) => hash)).toEqual(lines.slice(-202, -2).reverse().map(hashOf));
  expect(await viewer.get('/api/audit?limit=2&cursor=3')).toMatchObject({
    data: [{ sequence: 2 }, { sequence: 1 }],
    next_cursor: null,
  });

  const ofIntent = await viewer.get(`/api/audit?intent_id=${intent.id}`);
  expect(ofIntent.data.map(({ detail }) => detail.to)).toEqual([
    'rejected',
    'awaiting_approval',
    'classified',
    'proposed',
  ]);
  expect(ofIntent.next_cursor).toBeNull();
  const far = await viewer.get('/api/audit?event=head-advanced');
  expect(far.data).toEqual([]);
  expect(await viewer.get(`/api/audit?event=head-advanced&cursor=${far.next_cursor}`)).toMatchObject({
    data: [{ sequence: 3 }],
    next_cursor: null,
  });
  expect(await viewer.get('/api/audit?cursor=-1')).toMatchObject({ status: 422, code: 'INVALID_FIELD' });
});

test('verify holds while others append, and finds a recorded head', async () => {
  let verdict = '';
  verify(['--head', old.head.toUpperCase()]).then((text) => {
    verdict = text;
  });
  while (!verdict) await viewer.post('/api/intents', {});
  expect(verdict).toMatch(/^0 .* holds: \d+ lines.*\nThe given head is that of line 6000\.$/);
  expect(await verify(['--head', hashOf('another')])).toMatch(/^1 .*No line has the hash/);
  expect(await verify(['--head', 'abc'])).toMatch(/^1 .*64 hexadecimal digits/);
});

test('verify names a changed line, also the last, and the API shows a damaged one', async () => {
  const lines = await stage.audit();
  const cases = [
    [251, lines[250].replace('stranger', 'somebody'), 'Line 252 does not follow line 251'],
    [lines.length, `${lines.at(-1)} `, `Line ${lines.length}, the last, does not match the stored head`],
    [7, 'scribble', 'Line 7 is not an audit entry'],
  ];
  for (const [number, changed, words] of cases) {
    await stage.redis((redis) => redis.lset(KEYS.audit, number - 1, changed));
    expect(await verify()).toMatch(new RegExp(`^1 lathe: .*${words}`));
    const [shown] = (await viewer.get(`/api/audit?cursor=${number + 1}`)).data;
    expect([shown.hash, shown.event === 'unreadable']).toEqual([hashOf(changed), changed === 'scribble']);
    await stage.redis((redis) => redis.lset(KEYS.audit, number - 1, lines[number - 1]));
  }
});

test('export is whole for a reader that waits, quiet for one that leaves, and ends at a signal', async () => {
  const [slow, left, stopped] = [1, 2, 3].map(() =>
    runLathe(stage, ['audit', 'export'], { buffer: { stdout: false } }),
  );
  await Promise.all(
    [slow, left, stopped].map(({ stdout }) =>
      once(
        stdout.on('readable', () => {}),
        'readable',
      ),
    ),
  );
  left.stdout.destroy();
  expect(await left).toMatchObject({ exitCode: 0, stderr: '' });
  stopped.kill('SIGINT');
  expect((await once(stopped, 'exit'))[0]).toBe(130);
  stopped.stdout.destroy();
  expect(slow.exitCode).toBeNull();
  const exported = await buffer(slow.stdout);
  expect(hashOf(exported)).toBe(hashOf(`${(await stage.audit()).join('\n')}\n`));
  expect((await slow).exitCode).toBe(0);
});

test('verify checks an export with no Redis, however it was saved', async () => {
  const options = { env: { REDIS_URL: 'redis://127.0.0.1:1' } };
  const windows = `\uFEFF${old.lines.join('\r\n')}\r\n\r\n`;
  const files = [
    [windows, /^0 .*holds: 6000 lines/],
    [Buffer.from(windows, 'utf16le'), /^1 .*Line 1 is not an audit entry in UTF-8/],
    [old.lines.slice(1).join('\n'), /^1 .*Line 1 does not start a chain/],
    [old.lines.toSpliced(9, 1).join('\n'), /^1 .*Line 10 does not follow line 9/],
    [old.lines.slice(0, -1).join('\n'), /^1 .*No line has the hash/],
  ];
  for (const [content, verdict] of files) {
    await writeFile(join(stage.dir, 'audit.jsonl'), content);
    expect(await verify(['--file', 'audit.jsonl', '--head', old.head], options)).toMatch(verdict);
  }
  expect(await verify(['--file', '-'], { ...options, input: old.lines[0] })).toMatch(
    /^0 .*1 line,.*\n.*cannot vouch/,
  );
  expect(await verify(['--file', '-'], { ...options, input: '' })).toMatch(/^1 lathe: stdin is empty/);
  expect(await verify(['--file', 'missing.jsonl'])).toMatch(/^1 lathe: Cannot read missing.jsonl/);
});
