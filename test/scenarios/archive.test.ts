import { expect, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_LEASE_SECONDS: '5' });

function journalTtl(id) {
  return stage.redis(async (redis) =>
    redis.ttl(KEYS.journal(JSON.parse(await redis.hget(KEYS.intent(id), 'json')).run.id)),
  );
}

test('an archive that is refused is kept without a time limit, and pushed once it can be', async () => {
  const pr = await stage.pullRequest({ fork: true });
  const allow = pr.repository.refusePushes('lathe', 'ruleset');
  const request = await pr.run('echo x > x');
  expect([request.title, request.body]).toEqual(['Not pushed', expect.stringContaining('not archived yet')]);
  expect(request.body).toContain('GH013');
  expect(request.check.text).toContain('+x');
  expect(await journalTtl(request.id)).toBe(-1);

  allow();
  stage.advanceClock({ hours: 1 });
  await stage.github.until(() => request.applyCommand);
  await stage.idle();
  expect(await (await pr.checkout())(`${request.applyCommand}; cat x`)).toBe('x');
  expect(await journalTtl(request.id)).toBeGreaterThan(0);
  expect(stage.model.requests).toHaveLength(1);
});

test('a branch named lathe that a user makes later stops no push, and the result says why there is no archive', async () => {
  const pr = await stage.pullRequest();
  const meanwhile = () =>
    pr.repository.push({ by: 'writer', branch: 'lathe', from: 'main', files: { mine: 'x' } });
  const request = await pr.run('echo x > x', { meanwhile });
  expect([request.title, request.body]).toEqual([
    'Pushed, not verified',
    expect.stringContaining('is not Lathe'),
  ]);
});

test('a request expires after 72 hours, and can then be retried', async () => {
  const pr = await stage.pullRequest();
  const old = await pr.ask('/lathe process old');
  stage.advanceClock({ hours: 2 });
  await pr.ask('/lathe process young');
  stage.advanceClock({ hours: 71 });
  await old.reaches('Canceled');
  expect(old.body).toContain('waited for 72 hours');
  await old.press('retry');
  await stage.idle();
  expect(pr.requests.map(({ title }) => title)).toEqual([
    'Canceled',
    'Waiting for approval',
    'Waiting for approval',
  ]);
});

test('a result does not wait out an outage of the archive', async () => {
  const pr = await stage.pullRequest({ fork: true });
  stage.github.failNext({ method: 'POST', path: /git-receive-pack/, status: 502, times: 3 });
  const request = await pr.run('echo x > x');
  expect(request.body).toContain('not archived yet');
  stage.advanceClock({ hours: 1 });
  await request.reaches('Not pushed: the patch is ready to apply');
});

test('a status that GitHub would not take is shown later', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.ask('/lathe process');
  stage.github.failNext({ method: 'PATCH', path: /\/issues\/comments\//, status: 403 });
  await request.press('reject');
  await stage.idle();
  expect(request.title).toBe('Waiting for approval');
  stage.advanceClock({ hours: 1 });
  await request.reaches('Rejected');
  expect(request.checks).toHaveLength(2);
});
