import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { readBackup } from '../../app/cli/backup-file.ts';
import { load } from '../../lib/infra/redis/dump.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { lathe, moveTo } from '../scenarios/support/backup.ts';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { startHeldRun } from '../scenarios/support/fleet.ts';
import { expectOneOfEach } from '../scenarios/support/invariant.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';
import { ownStage } from '../scenarios/support/stage.ts';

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

test('a request that waits keeps its context files, and their expiry', async () => {
  const stage = await ownStage();
  await stage.serve();
  const pr = await stage.pullRequest();
  await pr.pull.comment('maintainer', `${'word '.repeat(12_000)}終わり`);
  const request = await pr.ask(shell("grep -o '終わり' .lathe/context/discussion.md > end"));
  await lathe(stage, ['backup', 'a.gz']);
  await stage.lathe.stop();

  moveTo(stage, {});
  await lathe(stage, ['restore', 'a.gz']);
  await stage.serve();
  expect(await stage.redis((redis) => redis.ttl(KEYS.contextFiles(request.id)))).toBeGreaterThan(0);
  await pr.carryOut('/lathe approve');
  expect(await pr.text('end')).toBe('終わり\n');
  await stage.lathe.stop();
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
