import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { readBackup } from '../../app/cli/backup-file.ts';
import { load } from '../../lib/infra/redis/dump.ts';
import { ANSWER, shell } from './support/conversation.ts';
import { startHeldRun } from './support/fleet.ts';
import { expectAuditToHold, expectOneOfEach } from './support/invariant.ts';
import { startSharedRedis } from './support/redis.ts';
import { ownStage } from './support/stage.ts';

async function lathe(stage, args, settings = {}) {
  const command = stage.launch(args, settings);
  return { code: await command.exitCode, said: command.output() };
}

/** From here on, the stage's Lathe has another, empty store. */
function moveTo(stage, settings) {
  stage.dataDir = join(stage.dir, 'new home');
  Object.assign(stage.env, { LATHE_DATA_DIR: stage.dataDir }, settings);
}

/** Each key's own serialisation differs with its history, so this reads its contents. */
async function contentsOf(redis) {
  const readers = {
    string: (key) => redis.getBuffer(key),
    list: (key) => redis.lrangeBuffer(key, 0, -1),
    set: async (key) => (await redis.smembers(key)).sort(),
    hash: (key) => redis.hgetallBuffer(key),
    zset: (key) => redis.zrange(key, '0', '-1', 'WITHSCORES'),
    stream: (key) => redis.xrangeBuffer(key, '-', '+'),
  };
  const keys = (await redis.keys('*')).filter(
    (key) => !/^lathe:1:(bull:|worker|sprites|audit|feed)/.test(key),
  );
  const read = async (key) => [key, [await readers[await redis.type(key)](key), (await redis.ttl(key)) > 0]];
  return Object.fromEntries(await Promise.all(keys.map(read)));
}

test('a backup of a running Lathe restores every key to another Redis, where a held patch is then pushed', async () => {
  const stage = await ownStage();
  await mkdir(stage.dataDir);
  await writeFile(join(stage.dataDir, 'settings.env'), `WEBHOOK_SECRET=${stage.env.WEBHOOK_SECRET}\n`);
  stage.env.WEBHOOK_SECRET = undefined;
  await stage.serve();
  const pr = await stage.pullRequest({ repository: { policy: 'approval: { publish: always }' } });
  const request = await pr.run("head -c 3000 /dev/urandom > bytes; echo '日本語' > x");
  const [, token] = /(lathe_token_\w+)/.exec(
    (await lathe(stage, ['token', 'create', 'me', '--role', 'viewer'])).said,
  );
  const long = Array.from({ length: 700 }, (_, index) => [index + 0.5, `member ${index}`]).flat();
  await stage.redis(async (redis) => {
    for (const command of ['zadd', 'hset', 'rpush', 'sadd'])
      await redis[command](`lathe:1:long:${command}`, ...long);
  });
  const [before, audit] = [await stage.redis(contentsOf), await stage.audit()];

  expect(await lathe(stage, ['backup', 'a.gz'])).toEqual({
    code: 0,
    said: expect.stringContaining('with 2 Intents'),
  });
  expect((await stat(join(stage.dir, 'a.gz'))).mode & 0o777).toBe(0o600);
  expect(await stage.redis(contentsOf)).toEqual(before);
  await stage.lathe.stop();
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  moveTo(stage, { REDIS_URL: redis.url, APP_ID: undefined, PRIVATE_KEY: undefined });
  expect(await lathe(stage, ['restore', 'a.gz'])).toMatchObject({ code: 0 });

  expect(await stage.redis(contentsOf)).toEqual(before);
  expect(await stage.audit()).toEqual([...audit, expect.stringContaining('"event":"restored"')]);
  Object.assign(stage.env, { APP_ID: String(stage.github.app.id), PRIVATE_KEY: stage.github.app.privateKey });
  await stage.serve();
  expect((await stage.api.as(token).get(`/api/intents/${request.id}`)).data.state).toBe('blocked');
  await request.gate.press('approve');
  await stage.idle();
  expect([await pr.text('x'), stage.model.requests.length]).toEqual(['日本語\n', 1]);
  await expectAuditToHold(stage);
  await stage.lathe.stop();
});

test('work that finished after the backup is not done again', async () => {
  const stage = await ownStage();
  await stage.serve();
  const pr = await stage.pullRequest();
  const { request, release } = await startHeldRun(stage, pr, 'date +%N >> x');
  await lathe(stage, ['backup', 'a.gz']);
  release();
  await stage.idle();
  const pushed = await pr.pull.headSha();
  await stage.lathe.stop();

  moveTo(stage, {});
  expect((await lathe(stage, ['restore', 'a.gz'])).said).toContain('Canceled 1 Intent that');
  await stage.serve();
  await stage.idle();
  expect([await pr.pull.headSha(), stage.model.requests.length]).toEqual([pushed, 1]);
  expect((await pr.repository.git('log', '--format=%s', 'lathe')).match(/^Archive/gm)).toHaveLength(1);
  expect(request.body).toContain('restored from a backup');
  expect(request.body).not.toContain('Nothing was pushed');
});

test('with --resume, a run that was stopped for the move goes on', async () => {
  const stage = await ownStage();
  await stage.serve();
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const { request, release } = await startHeldRun(stage, pr);
  await stage.lathe.stop();
  release();
  await lathe(stage, ['backup', 'a.gz']);

  moveTo(stage, {});
  await lathe(stage, ['restore', '--resume', 'a.gz']);
  stage.model.script([ANSWER]);
  await stage.serve();
  await stage.idle();
  await expectOneOfEach({ pr, head, request });
});

test('a restore that was cut short is not served, and can be repeated', async () => {
  const stage = await ownStage();
  await stage.serve();
  const { release } = await startHeldRun(stage, await stage.pullRequest());
  await lathe(stage, ['backup', 'a.gz']);
  await stage.lathe.stop();
  release();
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  moveTo(stage, { REDIS_URL: redis.url });
  const { pieces } = await readBackup(join(stage.dir, 'a.gz'));
  await stage.redis((client) => load(client, pieces));

  for (const command of ['serve', 'worker'])
    expect(await lathe(stage, [command])).toEqual({
      code: 1,
      said: expect.stringContaining('`lathe restore` again'),
    });
  expect((await lathe(stage, ['restore', 'a.gz'])).said).toContain('Canceled 1 Intent that');
  await stage.serve();
  await stage.idle();
  expect(stage.model.requests).toHaveLength(1);
  await stage.lathe.stop();
});

test('each mistake is named, and changes nothing', async () => {
  const stage = await ownStage();
  const refusal = async (...args) => {
    const { code, said } = await lathe(stage, args);
    return code === 1 && said;
  };
  expect(await refusal('backup', 'a.gz')).toContain('has never run on');
  await stage.serve();
  await (await stage.pullRequest()).ask(shell('true'));
  await lathe(stage, ['backup', 'a.gz']);
  expect(await refusal('backup', 'a.gz')).toContain('add --force');
  expect(await refusal('backup', 'no/such/folder')).toContain('Cannot write no/such/folder');
  expect(await lathe(stage, ['backup', '--force', 'a.gz'])).toMatchObject({ code: 0 });
  expect(await refusal('restore', 'a.gz')).toContain('a Lathe is running on it');
  await stage.lathe.stop();
  expect(await refusal('restore', 'a.gz')).toContain('records of its own');

  moveTo(stage, {});
  const whole = await readFile(join(stage.dir, 'a.gz'));
  const text = gunzipSync(whole).toString();
  for (const [bytes, words] of [
    [whole.subarray(0, -9), 'cut short or damaged'],
    [Buffer.alloc(0), 'cut short or damaged'],
    [text, 'gzip it again'],
    [gzipSync('{"name":"other"}'), 'not a file as `lathe backup` writes it'],
    [gzipSync(text.replace('"version":1', '"version":2')), 'a later Lathe'],
    [gzipSync(`${text}{"key":"x","type":"other"}\n`), 'is damaged'],
  ]) {
    await writeFile(join(stage.dir, 'b.gz'), bytes);
    expect(await refusal('restore', 'b.gz')).toContain(words);
  }
  expect(await refusal('restore', 'absent.gz')).toContain('Cannot read absent.gz');
  await stage.serve();
  expect([await stage.audit(), await stage.redis((redis) => redis.keys('lathe:scratch:*'))]).toEqual([
    [],
    [],
  ]);
  expect((await readdir(stage.dir)).filter((name) => name.endsWith('.part'))).toEqual([]);
});
