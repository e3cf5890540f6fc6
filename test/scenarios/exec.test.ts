import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ADMIN_TOKEN } from './support/api.ts';
import { ANSWER, latch, shell } from './support/conversation.ts';
import { processesNamed } from './support/processes.ts';
import { stageOnSharedRedis } from './support/redis.ts';
import { attach, execute, pathOf, textOf } from './support/sessions.ts';
import { MODEL_KEY, sharedStage } from './support/stage.ts';
import { createToken, logIn, revokeToken } from './support/tokens.ts';

const says = (text) => (frame) => frame.data?.includes(text);
const isError = (frame) => frame.type === 'error';
const refusal = ({ status, code }) => `${status} ${code}`;

async function createSprite(api, name) {
  expect((await api.post('/api/sprites', { name })).status).toBe(200);
  return (command, more = {}) => api.post(`/api/sprites/${name}/exec`, { command, ...more });
}

describe('on one server', () => {
  const stage = sharedStage();

  test('a command is typed into and followed live, and reads the same afterwards', async () => {
    const { api } = stage;
    const exec = await createSprite(api, 'talk');
    const command = `printf 'name? '; read -r name; echo "hello $name €"; cat >&2; exit 3`;
    const { status, data: session } = await exec(command, { actor: 'night-shift' });
    expect([status, session]).toMatchObject([
      201,
      { sprite_id: 'talk', command, exit_code: null, error: null },
    ]);

    const live = await attach(api, session);
    await live.next(says('name? '));
    for (const bad of ['{', { type: 'resize' }]) {
      live.send(bad);
      expect((await live.next(isError)).code).toBe('INVALID_BODY');
    }
    live.send({ type: 'stdin', data: 'Ada\n' });
    await live.next(says('hello'));
    live.send({ type: 'stdin', data: `${MODEL_KEY}\n` });
    live.send({ type: 'eof' });
    expect([await live.closeCode, live.frames.at(-1)]).toEqual([
      1000,
      { type: 'exit', exit_code: 3, error: null },
    ]);

    const { data: stored } = await api.get(pathOf(session));
    expect(stored).toMatchObject({ status: 'closed', exit_code: 3, buffer_size: stored.output.length });
    expect(['stdin', 'stdout', 'stderr'].map((name) => textOf(stored.output, name))).toEqual([
      'Ada\n[redacted]\n',
      'name? hello Ada €\n',
      '[redacted]\n',
    ]);
    const late = await attach(api, session);
    expect([await late.closeCode, late.frames]).toEqual([
      1000,
      live.frames.filter((frame) => !isError(frame)),
    ]);
    expect((await stage.audit()).find((line) => line.includes(session.intent_id))).toMatch(/"night-shift"/);
  });

  test('files last between commands, which see nothing of the host, and sessions outlive their Sprite', async () => {
    const { api } = stage;
    await createSprite(api, 'files');
    const hostFile = join(stage.dir, 'of-the-host');
    await writeFile(hostFile, 'private');
    const first = await execute(api, 'files', 'sort > kept', 'b\na\n');
    const second = await execute(api, 'files', `cat kept; env; ls ${hostFile} ${stage.dataDir}`);
    expect(second.stdout).toMatch(/^a\nb\n/);
    expect(second.stdout).not.toMatch(/redacted|ANTHROPIC|OPENAI|LATHE_|REDIS|KEY|SECRET/);
    expect(second.stderr.match(/No such file/g)).toHaveLength(2);

    const list = async (query) => {
      const { data, next_cursor } = await api.get(`/api/sprites/files/sessions?${query}`);
      return [data.map(({ session_id }) => session_id), next_cursor];
    };
    const [newest, cursor] = await list('limit=1&status=closed');
    expect(newest).toEqual([second.session_id]);
    expect(await list(`limit=1&cursor=${cursor}`)).toEqual([[first.session_id], null]);
    expect(await list('status=running')).toEqual([[], null]);

    const { data: deletion } = await api.delete('/api/sprites/files');
    await api.post(`/api/intents/${deletion.intent_id}/approve`, { actor: 'night-shift' });
    await api.until(`/api/intents/${deletion.intent_id}`, ({ state }) => state === 'completed');
    expect((await api.get('/api/sprites/files')).status).toBe(404);
    expect((await api.get(pathOf(second))).data.output).toEqual(second.output);
  });

  test('a flood on both streams is stopped at the limit, and stored in few chunks', async () => {
    await createSprite(stage.api, 'flood');
    const flood = await execute(stage.api, 'flood', 'yes out & yes err >&2');
    expect(flood).toMatchObject({ exit_code: null, error: 'The command was stopped after 2 MiB of output.' });
    expect(flood.stdout.length + flood.stderr.length).toBe(2 * 1024 * 1024);
    expect(flood.buffer_size).toBeLessThan(500);
  });

  test('one command runs at a time, and ending its session leaves no process', async () => {
    const { api } = stage;
    const exec = await createSprite(api, 'busy');
    const command = `trap '' TERM; setsid sleep 7051 & echo started; sleep 7051`;
    const [opened, refused] = (await Promise.all([exec(command), exec(command)])).sort(
      (a, b) => a.status - b.status,
    );
    expect(refusal(refused)).toBe('422 INVALID_STATE');
    const live = await attach(api, opened.data);
    await live.next(says('started'));
    await expect.poll(() => processesNamed('sleep 7051'), { timeout: 30_000 }).toHaveLength(2);

    const closed = { session_id: opened.data.session_id, status: 'closed' };
    expect((await api.delete(pathOf(opened.data))).data).toEqual(closed);
    expect(await processesNamed('sleep 7051')).toEqual([]);
    expect(await live.closeCode).toBe(1000);
    expect(live.frames.at(-1)).toEqual({ type: 'exit', exit_code: null, error: 'The session was ended.' });
    expect((await api.delete(pathOf(opened.data))).data).toEqual(closed);
    expect((await execute(api, 'busy', 'true')).exit_code).toBe(0);
  });

  test('a Sprite that runs a task takes no command', async () => {
    const [asked, refused] = [latch(), latch()];
    const wait = () => {
      asked.open();
      return refused.opened;
    };
    stage.model.script([{ ...ANSWER, before: wait }]);
    const request = await (await stage.pullRequest()).ask(shell('true'));
    await request.press('approve');
    await asked.opened;
    const { id } = (await stage.api.get('/api/sprites')).data.find(({ run_id }) => run_id);
    const answer = await stage.api.post(`/api/sprites/${id}/exec`, { command: 'true' });
    refused.open();
    expect(answer).toMatchObject({ code: 'INVALID_STATE', error: expect.stringContaining('task') });
    await stage.idle();
  });

  test('others may watch, only its opener and an admin may type, and a revoked token is cut off', async () => {
    const { api } = stage;
    await createSprite(api, 'shared');
    const roles = { opener: 'operator', colleague: 'operator', watcher: 'viewer' };
    const tokens = await Promise.all(
      Object.entries(roles).map(([name, role]) => createToken(stage, name, role)),
    );
    const { data: session } = await api.as(tokens[0]).post('/api/sprites/shared/exec', { command: 'cat' });
    const [opener, colleague, watcher] = await Promise.all(
      tokens.map((token) => attach(api.as(token), session)),
    );
    const { cookie } = await logIn(api.origin, ADMIN_TOKEN);
    const admin = await attach(api, session, { cookie, origin: api.origin });
    await expect(attach(api, session, { cookie, origin: 'http://other.example' })).rejects.toThrow('403');
    await expect(attach(api, session, {})).rejects.toThrow('401');

    for (const other of [colleague, watcher]) {
      other.send({ type: 'stdin', data: 'not theirs\n' });
      expect((await other.next(isError)).code).toBe('FORBIDDEN');
    }
    opener.send({ type: 'stdin', data: 'one\n' });
    await watcher.next(says('one'));
    admin.send({ type: 'stdin', data: 'two\n' });
    await watcher.next(says('two'));
    const doomed = await attach(api.as(await createToken(stage, 'doomed', 'viewer')), session);
    await revokeToken(stage, 'doomed');
    expect([await doomed.closeCode, doomed.frames.at(-1).code]).toEqual([1008, 'UNAUTHORIZED']);
    await revokeToken(stage, 'opener');
    await watcher.closeCode;
    expect(watcher.frames.at(-1)).toMatchObject({
      type: 'exit',
      error: expect.stringContaining('opener was revoked'),
    });
    expect(textOf(watcher.frames, 'stdout')).toBe('one\ntwo\n');
    const stored = async (token) =>
      (await api.as(token).get(`/api/sprites/shared/sessions/${session.session_id}`)).data.output;
    expect(
      [watcher.frames, await stored(tokens[1]), await stored(ADMIN_TOKEN)].map((chunks) =>
        textOf(chunks, 'stdin'),
      ),
    ).toEqual(['', '', 'one\ntwo\n']);
    const typists = (await api.get('/api/audit?event=session-input&limit=2')).data.map(({ token }) => token);
    expect(typists).toEqual(['LATHE_API_TOKEN', 'opener']);
  });

  test('a wrong call gets its code, and a secret in a command is not audited', async () => {
    const { api } = stage;
    const exec = await createSprite(api, 'wrong');
    const session = await execute(api, 'wrong', 'true');
    const elsewhere = { websocket_path: session.websocket_path.replace('/wrong/', '/other/') };
    const answers = await Promise.all([
      exec(' '),
      exec('x'.repeat(8193)),
      exec('echo \0'),
      exec(`echo ${MODEL_KEY}`),
      api.get('/api/sprites/wrong/sessions?cursor=none'),
      api.post('/api/sprites/nobody/exec', { command: 'true' }),
      api.get('/api/sprites/nobody/sessions'),
      api.get('/api/sprites/wrong/sessions/exec_none'),
      api.get(pathOf(elsewhere)),
      api.delete(pathOf(elsewhere)),
      api.get(session.websocket_path),
    ]);
    expect(answers.map(refusal)).toEqual([
      '422 MISSING_FIELD',
      ...Array(4).fill('422 INVALID_FIELD'),
      ...Array(2).fill('404 SPRITE_NOT_FOUND'),
      ...Array(3).fill('404 SESSION_NOT_FOUND'),
      '400 INVALID_BODY',
    ]);
    await expect(attach(api, elsewhere)).rejects.toThrow('404');
    expect((await stage.audit()).join()).not.toContain(MODEL_KEY);
  });
});

test('a session goes from one web process, by a worker, to another, and needs a worker with a sandbox', async () => {
  const stage = await stageOnSharedRedis();
  await stage.serve(['--no-worker']);
  const first = stage.api;
  const [worker] = await Promise.all([stage.startWorker(), stage.serve(['--no-worker'])]);
  const exec = await createSprite(first, 'far');

  const live = await attach(stage.api, (await exec('tr a-z A-Z')).data);
  live.send({ type: 'stdin', data: 'far away\n' });
  live.send({ type: 'eof' });
  await live.closeCode;
  expect([textOf(live.frames, 'stdout'), live.frames.at(-1).exit_code]).toEqual(['FAR AWAY\n', 0]);

  const cutShort = await attach(stage.api, (await exec('echo started; sleep 7052')).data);
  await cutShort.next(says('started'));
  await worker.stop();
  expect([await cutShort.closeCode, cutShort.frames.at(-1).exit_code]).toEqual([1000, null]);
  expect(await processesNamed('sleep 7052')).toEqual([]);
  expect(refusal(await exec('true'))).toBe('503 UNAVAILABLE');

  await stage.startWorker('data', { LATHE_SANDBOX: 'none' });
  expect(await exec('true')).toMatchObject({
    code: 'INVALID_STATE',
    error: expect.stringContaining('sandbox'),
  });
});
