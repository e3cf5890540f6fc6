import { EventSourceParserStream } from 'eventsource-parser/stream';
import { beforeAll, expect, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { apiAt } from './support/api.ts';
import { MODEL_KEY, sharedStage } from './support/stage.ts';
import { createToken, revokeToken } from './support/stored-tokens.ts';

const stage = sharedStage();
const source = { type: 'cron', id: 'nightly' };
const ACTION = {
  kind: 'action',
  source,
  summary: 'Deploy',
  affected_resources: ['app:web'],
  expected_side_effects: ['a restart'],
  rollback_strategy: 'Deploy the last one',
};
const READING = { capability: 'github', operation: 'list_issues' };
let robot = apiAt('');
let operator = apiAt('');

beforeAll(async () => {
  robot = stage.api.as(await createToken(stage, 'robot', 'operator'));
  operator = stage.api.as(await createToken(stage, 'desk', 'operator'));
});

const propose = async (fields = {}, api = robot) =>
  (await api.post('/api/intents', { ...ACTION, ...fields })).data;
const order = (api, { id }, action, body = undefined) => api.post(`/api/intents/${id}/${action}`, body);
const detail = async ({ id }, api = stage.api) => (await api.get(`/api/intents/${id}`)).data;
const refusal = (status, code, error = /./) => ({ status, code, error: expect.stringMatching(error) });

test('other automation proposes, waits for a person, starts once, and reports', async () => {
  const intent = await propose({ payload: { version: 3 } });
  expect(intent).toMatchObject({
    state: 'awaiting_approval',
    classification: 'controlled',
    warnings: [],
    source,
  });
  expect(await order(robot, intent, 'start')).toMatchObject(refusal(422, 'INVALID_STATE_TRANSITION'));
  expect((await detail(intent, operator)).actions).toEqual(['approve', 'reject', 'cancel']);
  expect(await order(operator, intent, 'approve', { actor: 'operator:night-shift' })).toMatchObject({
    status: 200,
    data: { state: 'approved' },
    timestamp: expect.any(String),
  });
  expect(await order(operator, intent, 'approve')).toMatchObject(refusal(422, 'INVALID_STATE_TRANSITION'));
  expect(await order(robot, intent, 'complete')).toMatchObject(refusal(422, 'INVALID_STATE_TRANSITION'));
  expect(await order(operator, intent, 'start')).toMatchObject(refusal(403, 'FORBIDDEN', /proposed it/));

  const starts = await Promise.all([1, 2, 3, 4].map(() => order(robot, intent, 'start')));
  expect(starts.map(({ status }) => status).sort()).toEqual([200, 422, 422, 422]);
  await order(robot, intent, 'complete', { output: { log: [`used ${MODEL_KEY}`], count: 2 } });
  const done = await detail(intent);
  expect(done).toMatchObject({
    ...ACTION,
    state: 'completed',
    payload: { version: 3 },
    actions: [],
    result: { status: 'success', output: { log: ['used [redacted]'], count: 2 }, error: null },
  });
  expect(done.transition_log.map(({ to, actor, token }) => [to, actor, token])).toEqual([
    ['proposed', 'cron:nightly', 'robot'],
    ['classified', 'system:lathe', null],
    ['awaiting_approval', 'system:lathe', null],
    ['approved', 'operator:night-shift', 'desk'],
    ['running', 'token:robot', 'robot'],
    ['completed', 'token:robot', 'robot'],
  ]);
  const audit = (await stage.audit()).map(JSON.parse).filter((entry) => entry.intent === intent.id);
  expect(audit[0].detail.payload).toMatchObject({ summary: 'Deploy', details: { version: 3 } });
  expect(audit).toContainEqual(
    expect.objectContaining({ event: 'transition', actor: 'operator:night-shift', token: 'desk' }),
  );
  expect(audit).toContainEqual(expect.objectContaining({ event: 'denial', token: 'desk' }));
});

test('an Intent can fail, be rejected, or be canceled while it runs', async () => {
  const [failing, running] = [await propose({ payload: READING }), await propose({ payload: READING })];
  for (const intent of [failing, running]) await order(robot, intent, 'start');
  await order(robot, failing, 'fail', {
    actor: '',
    error: 'No route. '.repeat(900),
    output: { password: 'out' },
  });
  expect((await detail(failing)).result).toMatchObject({
    status: 'failure',
    error: `${'No route. '.repeat(400)}…`,
    output: { password: '[redacted]' },
  });
  expect(await order(robot, failing, 'retry')).toMatchObject(refusal(422, 'INVALID_STATE', /only a task/));
  expect((await order(operator, running, 'cancel')).data.state).toBe('canceled');
  expect(await order(robot, running, 'complete')).toMatchObject(
    refusal(422, 'INVALID_STATE_TRANSITION', /canceled/),
  );
  const rejected = await propose();
  await order(operator, rejected, 'reject', { reason: 'Not on a Friday' });
  expect((await detail(rejected)).transition_log.at(-1)).toMatchObject({
    to: 'rejected',
    reason: 'Not on a Friday',
  });
});

test.each([
  [
    'a word that only starts like a bad one',
    { payload: { operation: 'list_dropdowns' } },
    'controlled',
    'awaiting_approval',
    0,
  ],
  ['a known read', { kind: 'inquiry', payload: READING }, 'safe', 'approved', 0],
  ['an inquiry that says nothing', { kind: 'inquiry' }, 'controlled', 'awaiting_approval', 0],
  [
    'upkeep that names its own level',
    { kind: 'maintenance', classification: 'safe', state: 'approved' },
    'controlled',
    'awaiting_approval',
    0,
  ],
  [
    'a deletion called an inquiry',
    { kind: 'inquiry', payload: { operation: 'forceDelete' } },
    'dangerous',
    'awaiting_approval',
    0,
  ],
  [
    'a safe action with no rollback',
    { payload: READING, rollback_strategy: ' ' },
    'safe',
    'awaiting_approval',
    1,
  ],
  [
    'a bare action',
    { affected_resources: [], expected_side_effects: null, rollback_strategy: undefined },
    'controlled',
    'awaiting_approval',
    3,
  ],
])('Lathe classifies %s', async (_, fields, level, state, warnings) => {
  const intent = await propose(fields);
  expect([intent.classification, intent.state, intent.warnings.length]).toEqual([level, state, warnings]);
});

test('a dangerous Intent needs an admin', async () => {
  const intent = await propose({ payload: { capability: 'sprites', operation: 'delete_sprite' } });
  expect((await detail(intent, operator)).actions).toEqual(['reject', 'cancel']);
  expect(await order(operator, intent, 'approve')).toMatchObject(refusal(403, 'FORBIDDEN', /admin/));
  expect((await order(stage.api, intent, 'approve')).data.state).toBe('approved');
});

test('leave is lost with the token that gave it, and with time', async () => {
  const leaving = stage.api.as(await createToken(stage, 'leaving', 'operator'));
  const [revoked, unused, unapproved, orphan] = [
    await propose(),
    await propose(),
    await propose(),
    await propose({}, leaving),
  ];
  await order(leaving, revoked, 'approve');
  await order(operator, unused, 'approve');
  await revokeToken(stage, 'leaving');
  expect(await order(robot, revoked, 'start')).toMatchObject(
    refusal(422, 'INVALID_STATE', /leaving was revoked/),
  );
  expect(await order(operator, orphan, 'approve')).toMatchObject(
    refusal(422, 'INVALID_STATE', /leaving was revoked/),
  );
  const canceled = ({ id }) => stage.api.until(`/api/intents/${id}`, ({ state }) => state === 'canceled');
  await canceled(revoked);
  stage.advanceClock({ hours: 73 });
  await Promise.all([unused, unapproved].map(canceled));
});

test.each([
  [{ kind: undefined }, 'MISSING_FIELD', /^kind is required/],
  [{ source: undefined }, 'MISSING_FIELD', /^source is required/],
  [{ source: { type: 'cron', id: ' ' } }, 'MISSING_FIELD', /^source\.id/],
  [{ kind: 'wish' }, 'INVALID_KIND', /action/],
  [{ source: { type: 'webhook', id: 'x' } }, 'INVALID_SOURCE_TYPE', /cron/],
  [{ source: { type: 'cron', id: 'a\nb' } }, 'INVALID_FIELD', /one line/],
  [{ affected_resources: 'app' }, 'INVALID_FIELD', /^affected_resources/],
  [{ payload: { env: { KEY: MODEL_KEY } } }, 'INVALID_FIELD', /holds a secret/],
  [{ payload: { [MODEL_KEY]: 1 } }, 'INVALID_FIELD', /holds a secret/],
  [
    { payload: { AWS_SECRET_ACCESS_KEY: 'wJalrXUtnFEMI7K7MDENGabPxRfiCYz1x2y3z4w5' } },
    'INVALID_FIELD',
    /holds a secret/,
  ],
  [{ payload: { db: { password: 'hunter2' } } }, 'INVALID_FIELD', /holds a secret/],
  [{ payload: { ids: [2 ** 60] } }, 'INVALID_FIELD', /as a string/],
])('a proposal with %j is refused', async (fields, code, error) => {
  expect(await robot.post('/api/intents', { ...ACTION, ...fields })).toMatchObject(refusal(422, code, error));
});

test('no secret gets into the audit as an actor or a tag, and an empty filter is none', async () => {
  const intent = await propose();
  expect(await order(robot, intent, 'cancel', { actor: robot.token })).toMatchObject(
    refusal(422, 'INVALID_FIELD', /^actor: it holds a secret/),
  );
  expect(await robot.post('/api/sprites', { name: 'leaky', tags: { key: MODEL_KEY } })).toMatchObject(
    refusal(422, 'INVALID_FIELD', /^tags: it holds a secret/),
  );
  expect((await stage.audit()).join()).not.toMatch(new RegExp(`${robot.token}|${MODEL_KEY}`));
  expect((await robot.get('/api/intents?state=&kind=&limit=')).data[0].id).toBe(intent.id);
});

test('a body is read as people send it, or refused with the cause', async () => {
  const send = async (body, type = 'application/x-www-form-urlencoded') => {
    const headers = { authorization: `Bearer ${robot.token}`, 'content-type': type };
    const response = await fetch(`${robot.origin}/api/intents`, { method: 'POST', headers, body });
    return { status: response.status, ...(await response.json()) };
  };
  const json = JSON.stringify({ ...ACTION, summary: 'デプロイ' });
  expect((await send(`\uFEFF${json}\r\n`)).data.summary).toBe('デプロイ');
  expect(await send(Buffer.from(`\uFEFF${json}`, 'utf16le'))).toMatchObject(
    refusal(400, 'INVALID_BODY', /UTF-8/),
  );
  expect(await send("{'kind': 'action'}")).toMatchObject(refusal(400, 'INVALID_BODY', /not JSON/));
  expect(await send('', 'application/json')).toMatchObject(refusal(422, 'MISSING_FIELD'));
  expect(await send(`${'['.repeat(9000)}${']'.repeat(9000)}`)).toMatchObject(
    refusal(400, 'INVALID_BODY', /nested/),
  );
  const wide = { ...ACTION, payload: { ['k'.repeat(100_000)]: Array(30_000).fill('x') } };
  expect((await send(JSON.stringify(wide))).status).toBe(200);
  expect(await send('[]')).toMatchObject(refusal(422, 'INVALID_FIELD', /^body/));
  expect(await send(' '.repeat(300_000))).toMatchObject(refusal(413, 'BODY_TOO_LARGE', /256 KiB/));
});

test.each([
  ['/api/intents/int_none', 404, 'INTENT_NOT_FOUND'],
  ['/api/runs/run_none', 404, 'RUN_NOT_FOUND'],
  ['/api/nothing', 404, 'NOT_FOUND'],
  ['/api/intents?kind=wish', 422, 'INVALID_KIND'],
  ['/api/intents?source_type=wish', 422, 'INVALID_SOURCE_TYPE'],
  ['/api/intents?state=done', 422, 'INVALID_FIELD'],
  ['/api/intents?cursor=x', 422, 'INVALID_FIELD'],
  ['/api/audit?event=denail', 422, 'INVALID_FIELD'],
  ['/api/intents/%E0', 400, 'INVALID_BODY'],
  [`/api/intents/${'x'.repeat(200)}`, 400, 'INVALID_BODY'],
  ['/api/runs?limit=201', 422, 'INVALID_FIELD'],
])('GET %s answers %i %s', async (path, status, code) => {
  expect(await stage.api.get(path)).toMatchObject(refusal(status, code));
});

test('pages are filtered, newest first, and not shifted by what arrives meanwhile', async () => {
  const agent = { type: 'agent', id: 'pager' };
  const made = [];
  for (const kind of ['inquiry', 'action', 'inquiry', 'inquiry', 'inquiry', 'inquiry'])
    made.unshift(await propose({ kind, source: agent }));
  await order(robot, made[1], 'cancel');
  const seen = [];
  for (let cursor = ''; cursor !== null; ) {
    const found = await robot.get(
      `/api/intents?source_type=agent&kind=inquiry&state=awaiting_approval&limit=2&cursor=${cursor}`,
    );
    seen.push(found.data.map(({ id }) => id));
    cursor = found.next_cursor;
    await propose({ kind: 'inquiry', source: agent });
  }
  expect(seen).toEqual([
    [made[0].id, made[2].id],
    [made[3].id, made[5].id],
  ]);
});

test('the event stream tells of changes, resumes, and ends with its token', async () => {
  const token = await createToken(stage, 'watcher', 'viewer');
  async function follow(headers = {}) {
    const response = await fetch(`${robot.origin}/api/events`, {
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    expect(response.headers.get('content-type')).toContain('text/event-stream');
    return response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  }
  async function firstAbout(events, { id }) {
    for await (const event of events) if (JSON.parse(event.data).id === id) return event;
  }
  const live = await follow();
  const intent = await propose();
  const arrival = await firstAbout(live, intent);
  expect([arrival.event, JSON.parse(arrival.data).state]).toEqual(['intent', 'awaiting_approval']);
  await order(robot, intent, 'cancel');
  expect((await firstAbout(await follow({ 'last-event-id': arrival.id }), intent)).data).toContain(
    '"canceled"',
  );

  const doomed = await follow();
  await revokeToken(stage, 'watcher');
  expect(await firstAbout(doomed, { id: 'nothing' })).toBeUndefined();
});

test('a stored Intent that cannot be read is a fault of Lathe’s, whose cause is only logged', async () => {
  await stage.redis((redis) => redis.hset(KEYS.intent('int_damaged'), 'json', '{"cut short'));
  expect(await stage.api.get('/api/intents/int_damaged')).toMatchObject(
    refusal(500, 'INTERNAL_ERROR', /^Lathe had a fault/),
  );
  await stage.lathe.printed(/A call of the API failed/);
});
