import { existsSync } from 'node:fs';
import { readdir, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { ANSWER, block, shell } from './support/conversation.ts';
import { execIn, finished, logOf, nameOf, refusal, spriteOf, startExec } from './support/fleet.ts';
import { processesNamed } from './support/processes.ts';
import { sharedStage } from './support/stage.ts';
import { createToken, revokeToken } from './support/tokens.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '2' });
const onDisk = (...path) => join(stage.dataDir, 'workers', '0', ...path);
const create = (name, repository = undefined) =>
  stage.api.post('/api/sprites', { name, tags: repository && { repo: nameOf(repository) } });
const act = (name, verb) => stage.api.post(`/api/sprites/${name}/${verb}`);
const statusOf = async (name) => (await spriteOf(stage.api, name)).status;
const withSetup = (line) => stage.repository({ policy: `setup: ["${line}"]\n` });

async function wake(name) {
  await finished(stage.api, (await act(name, 'wake')).data.intent_id);
  return spriteOf(stage.api, name);
}

afterEach(async () => {
  for (const { id } of (await stage.api.get('/api/sprites?status=warm')).data) await act(id, 'sleep');
});

test('Sprites are created once, tagged, listed and paged, and each change is an Intent', async () => {
  const { api } = stage;
  const race = await Promise.all([1, 2, 3].map(() => api.post('/api/sprites', { name: 'a', actor: 'jane' })));
  expect(race.map(({ code }) => code).sort()).toEqual([
    'SPRITE_ALREADY_EXISTS',
    'SPRITE_ALREADY_EXISTS',
    undefined,
  ]);
  const { data: created } = race.find(({ status }) => status === 200);
  expect(created).toMatchObject({
    id: 'a',
    status: 'cold',
    repo: null,
    failure_count: 0,
    state: 'completed',
  });
  const { transition_log: log } = await finished(api, created.intent_id);
  expect(log.map(({ to }) => to).slice(-3)).toEqual(['approved', 'running', 'completed']);
  expect(log[0]).toMatchObject({ actor: 'jane', token: 'LATHE_API_TOKEN' });
  expect(refusal(await api.post('/api/sprites', {}))).toBe('422 MISSING_FIELD');
  for (const name of ['..', 'a/b', '-a', 'A', 'a'.repeat(64)])
    expect(refusal(await create(name))).toBe('422 INVALID_FIELD');

  const tag = (tags) => api.put('/api/sprites/a/tags', { tags });
  await tag({ team: 'web', repo: 'acme/web' });
  expect((await tag({ team: null, tier: '1' })).data.tags).toEqual({ repo: 'acme/web', tier: '1' });
  const many = Object.fromEntries(Array.from({ length: 49 }, (_, index) => [`k${index}`, 'v']));
  for (const tags of [
    many,
    { ['k'.repeat(65)]: 'v' },
    { k: 'é'.repeat(129) },
    { k: 1 },
    { k: '' },
    { repo: 'web' },
    'x',
  ])
    expect(refusal(await tag(tags))).toBe('422 INVALID_TAGS');
  expect(refusal(await tag(undefined))).toBe('422 MISSING_FIELD');

  await Promise.all([create('b'), create('c')]);
  await wake('b');
  const first = await api.get('/api/sprites?status=cold&limit=1');
  const second = await api.get(`/api/sprites?status=cold&limit=1&cursor=${first.next_cursor}`);
  expect([first.data[0].id, second.data[0].id, second.next_cursor]).toEqual(['a', 'c', null]);
  expect((await api.get('/api/fleet')).data).toEqual({
    total: 3,
    by_state: { cold: 2, warm: 1 },
    workers: [
      expect.objectContaining({ id: created.worker, concurrency: 2, sandbox: 'bwrap', is_draining: false }),
    ],
  });

  const unknown = [
    api.get('/api/sprites/nobody'),
    api.put('/api/sprites/nobody/tags', { tags: {} }),
    api.delete('/api/sprites/nobody'),
    ...['wake', 'sleep', 'reconcile'].map((verb) => act('nobody', verb)),
  ];
  expect(new Set((await Promise.all(unknown)).map(refusal))).toEqual(new Set(['404 SPRITE_NOT_FOUND']));
});

test('a task finds the setup of a woken Sprite cached, and none of its files; sleep frees it all', async () => {
  const repository = await withSetup('echo built > built.txt');
  await create('my-sprite', repository);
  expect(await wake('my-sprite')).toMatchObject({ status: 'warm', repo: nameOf(repository) });
  await execIn(stage.api, 'my-sprite', 'echo mine > left.txt; echo mine > ~/left.txt');
  expect((await wake('my-sprite')).status).toBe('warm');
  expect(await execIn(stage.api, 'my-sprite', 'cat built.txt left.txt; git branch')).toBe(
    'built\nmine\n* main\n',
  );
  await act('my-sprite', 'sleep');
  await wake('my-sprite');

  const pr = await stage.pullRequest({ repository });
  let during = [];
  const request = await pr.run('test ! -e left.txt; test ! -e ~/left.txt; echo x > x', {
    async meanwhile() {
      stage.github.failNext({ method: 'POST', path: /git-receive-pack/, status: 500 });
      during = [
        await spriteOf(stage.api, 'my-sprite'),
        await act('my-sprite', 'sleep'),
        await act('my-sprite', 'wake'),
      ];
    },
  });
  expect([request.title, (await request.archive()).summary.setup]).toEqual([
    'Pushed, not verified',
    'cached',
  ]);
  const [run] = (await stage.api.get('/api/runs?sprite_name=my-sprite')).data;
  expect(logOf(stage.lathe)).toContainEqual(
    expect.objectContaining({ msg: 'A job will be tried again', intent: request.id, run: run.id }),
  );
  expect(during[0]).toMatchObject({ status: 'running', activity: 'task', run_id: run.id });
  expect([refusal(during[1]), during[2].data.status]).toEqual(['422 INVALID_STATE_TRANSITION', 'running']);
  expect(await spriteOf(stage.api, 'my-sprite')).toMatchObject({ status: 'warm', run_id: null });

  expect(await readdir(onDisk('mirrors'))).toHaveLength(1);
  for (const _ of ['once', 'again']) expect((await act('my-sprite', 'sleep')).data.status).toBe('cold');
  expect([await readdir(onDisk('mirrors')), await readdir(onDisk('sprites'))]).toEqual([[], []]);
});

test("no task or wake takes a Sprite that holds somebody's files, or waits for it", async () => {
  const { api } = stage;
  const repository = await stage.repository();
  const desks = ['desk-1', 'desk-2'];
  await Promise.all([create('desk-1', repository), create('desk-2'), create('bystander', repository)]);
  for (const name of desks) await execIn(api, name, `echo ${name} > notes.txt`);

  stage.model.script([ANSWER]);
  const task = { repo: nameOf(repository), task_kind: 'chore', instructions: `Look\n${block('true')}` };
  const { intent_id: id } = (await api.post('/api/sprites/desk-1/tasks', task)).data;
  await api.post(`/api/intents/${id}/approve`);
  const { state, affected_resources } = await finished(api, id);
  expect([state, affected_resources[0]]).toEqual(['completed', expect.stringMatching(/^sprite:sprite-\d$/)]);
  await stage.idle();

  await (await stage.pullRequest({ repository })).carryOut(shell('true', '--yes'));
  await wake('bystander');
  await rm(onDisk('mirrors'), { recursive: true });
  await act('desk-1', 'reconcile');
  for (const name of desks) expect(await execIn(api, name, 'cat notes.txt')).toBe(`${name}\n`);
  expect(await execIn(api, 'desk-1', 'git show HEAD:README.md')).toBe('# Project\n');
  expect(await spriteOf(api, 'desk-1')).toMatchObject({
    is_reserved: true,
    goes_cold_at: expect.any(String),
  });
  expect((await act('desk-1', 'sleep')).data).toMatchObject({ is_reserved: false, goes_cold_at: null });
});

test('the least recently used idle Sprite makes room, and a busy one never does', async () => {
  const names = ['one', 'two', 'three'];
  await Promise.all(names.map((name) => create(name)));
  for (const name of ['one', 'two', 'one', 'three']) await wake(name);
  expect(await Promise.all(names.map(statusOf))).toEqual(['warm', 'cold', 'warm']);

  const sessions = await Promise.all(
    ['one', 'three'].map((name) => startExec(stage.api, name, 'sleep 7101')),
  );
  expect(refusal(await act('two', 'wake'))).toBe('503 UNAVAILABLE');
  expect((await act('one', 'sleep')).data.status).toBe('cold');
  await stage.api.delete(sessions[1].path);
  const endings = await Promise.all(sessions.map(({ closed }) => closed()));
  expect(endings.map(({ error }) => error)).toEqual([
    'The Sprite was put to sleep.',
    'The session was ended.',
  ]);
  expect([await statusOf('three'), await processesNamed('sleep 7101')]).toEqual(['warm', []]);
});

test('a wake that fails says why and is counted, until one succeeds', async () => {
  const repository = await withSetup('echo no such compiler; exit 3');
  await stage.api.post('/api/sprites', { name: 'unlucky', tags: { repo: 'acme/missing' } });
  const missing = await act('unlucky', 'wake');
  expect([refusal(missing), missing.error]).toEqual([
    '502 UPSTREAM_API_ERROR',
    expect.stringContaining('not installed'),
  ]);

  await stage.api.put('/api/sprites/unlucky/tags', { tags: { repo: nameOf(repository) } });
  stage.github.failNext({ method: 'GET', path: /\/installation$/, status: 403 });
  expect(refusal(await act('unlucky', 'wake'))).toBe('502 UPSTREAM_API_ERROR');
  await act('unlucky', 'wake');
  const failed = await stage.api.until('/api/sprites/unlucky', ({ failure_count }) => failure_count === 3);
  expect([failed.status, failed.last_error]).toEqual([
    'cold',
    expect.stringMatching(/code 3\.\nno such compiler/),
  ]);

  await repository.push({ by: 'writer', branch: 'main', files: { [POLICY_PATH]: '' } });
  expect(await wake('unlucky')).toMatchObject({ status: 'warm', failure_count: 0, last_error: null });
});

test('a cancel stops a wake in its setup, and a sleep does not wait for its fetch', async () => {
  const { api } = stage;
  await create('slow', await withSetup('sleep 7102'));
  const waking = act('slow', 'wake');
  await expect.poll(() => processesNamed('sleep 7102'), { timeout: 50_000 }).toHaveLength(1);
  expect(await spriteOf(api, 'slow')).toMatchObject({ status: 'cold', activity: 'wake' });
  const [{ id }] = (await api.get('/api/intents?state=running')).data;
  await api.post(`/api/intents/${id}/cancel`);
  expect(await api.until('/api/sprites/slow', ({ activity }) => !activity)).toMatchObject({
    status: 'cold',
    failure_count: 0,
  });
  expect(await processesNamed('sleep 7102')).toEqual([]);
  await waking;

  const fetch = stage.github.pause({ method: 'GET', path: /\/info\/refs/ });
  const stalled = act('slow', 'wake');
  await fetch.reached;
  expect((await act('slow', 'sleep')).data).toMatchObject({
    state: 'completed',
    status: 'cold',
    activity: null,
  });
  fetch.release();
  await stalled;
});

test('reconciliation finds a vanished workspace or mirror, and counts looks that fail', async () => {
  const { api } = stage;
  await create('haunted', await stage.repository());
  await wake('haunted');
  await rm(onDisk('sprites', 'haunted'), { recursive: true });
  expect((await act('haunted', 'reconcile')).data).toMatchObject({
    sprite_id: 'haunted',
    status: 'reconciliation_triggered',
  });
  const vanished = { status: 'cold', failure_count: 1, last_error: expect.stringContaining('vanished') };
  expect(await spriteOf(api, 'haunted')).toMatchObject(vanished);

  await wake('haunted');
  await rm(onDisk('mirrors'), { recursive: true });
  expect((await api.post('/api/fleet/audit')).data).toMatchObject({
    status: 'audit_triggered',
    state: 'completed',
  });
  expect(await api.until('/api/sprites/haunted', ({ status }) => status === 'cold')).toMatchObject(vanished);
  expect(await execIn(api, 'haunted', 'git show HEAD:README.md')).toBe('# Project\n');

  const home = onDisk('sprites', 'haunted', 'home');
  await symlink('home', `${home}.loop`);
  await rename(home, `${home}.aside`).then(() => rename(`${home}.loop`, home));
  for (const _ of ['once', 'again']) await act('haunted', 'reconcile');
  const unreadable = await spriteOf(api, 'haunted');
  expect([unreadable.failure_count >= 2, unreadable.last_error]).toEqual([
    true,
    expect.stringContaining('ELOOP'),
  ]);
});

test('a deletion waits for an admin, and lapses with the token that asked for it', async () => {
  const { api } = stage;
  await create('doomed');
  await wake('doomed');
  const operator = api.as(await createToken(stage, 'leaver', 'operator'));
  const lapsing = await operator.delete('/api/sprites/doomed');
  expect([lapsing.status, lapsing.data]).toEqual([
    202,
    expect.objectContaining({ deleted: false, classification: 'dangerous', state: 'awaiting_approval' }),
  ]);
  await revokeToken(stage, 'leaver');
  await api.post(`/api/intents/${lapsing.data.intent_id}/approve`);
  expect((await finished(api, lapsing.data.intent_id)).state).toBe('canceled');
  expect(await statusOf('doomed')).toBe('warm');

  const { intent_id: id } = (await api.delete('/api/sprites/doomed')).data;
  await api.post(`/api/intents/${id}/approve`);
  expect((await finished(api, id)).result.output).toEqual({ deleted: true });
  expect([refusal(await api.get('/api/sprites/doomed')), existsSync(onDisk('sprites', 'doomed'))]).toEqual([
    '404 SPRITE_NOT_FOUND',
    false,
  ]);
});

test('a request that waited does nothing to a later Sprite of the same name', async () => {
  const { api } = stage;
  const repository = await stage.repository();
  await create('twice');
  const askToDelete = async () => (await api.delete('/api/sprites/twice')).data.intent_id;
  const [first, second] = [await askToDelete(), await askToDelete()];
  const chore = { repo: nameOf(repository), task_kind: 'chore', instructions: `Look\n${block('true')}` };
  const task = (await api.post('/api/sprites/twice/tasks', chore)).data.intent_id;
  const affected = async (id) => (await api.get(`/api/intents/${id}`)).data.affected_resources;
  const approve = (id) => api.post(`/api/intents/${id}/approve`).then(() => finished(api, id));
  expect(await affected(second)).toEqual(['sprite:twice']);
  await approve(first);
  await create('twice');

  expect([await affected(second), await affected(task)]).toEqual([[], [`repo:${nameOf(repository)}`]]);
  expect(await approve(second)).toMatchObject({
    state: 'failed',
    result: { output: { code: 'SPRITE_NOT_FOUND' } },
  });
  stage.model.script([ANSWER]);
  expect((await approve(task)).state).toBe('completed');
  await stage.idle();
  expect(await statusOf('twice')).toBe('cold');
});
