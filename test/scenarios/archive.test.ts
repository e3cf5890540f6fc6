import { expect, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ANSWER, latch, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '10', LATHE_LEASE_SECONDS: '5' });

function journalTtl(id) {
  return stage.redis(async (redis) =>
    redis.ttl(KEYS.journal(JSON.parse(await redis.hget(KEYS.intent(id), 'json')).run.id)),
  );
}

test('the control branch is created on first use, as an orphan with the default harness', async () => {
  const pr = await stage.pullRequest();
  await pr.run('echo x > x');
  await expect(pr.repository.git('merge-base', 'lathe', 'main')).rejects.toThrow();
  expect((await pr.repository.read('lathe', '.lathe/harness/task/instructions.md')).toString()).toContain(
    'Working for Lathe',
  );
  expect(JSON.parse(await pr.repository.read('lathe', '.lathe/config.json'))).toEqual({
    task: { cleanup: 'process_success' },
  });
});

test('ten runs that finish together are all archived, while someone else pushes to the branch', async () => {
  const repository = await stage.repository();
  await (await stage.pullRequest({ repository })).run('true');
  const requests = [];
  for (let n = 0; n < 10; n++)
    requests.push(await (await stage.pullRequest({ repository, head: `b${n}` })).ask(shell('true')));
  const all = latch();
  const waitForAll = async () => (stage.model.remainingSteps === 0 ? all.open() : all.opened);
  stage.model.script(Array(10).fill({ ...ANSWER, before: waitForAll }));
  const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
  for (const request of requests) await request.press('approve');
  await push.reached;
  await repository.push({ by: 'maintainer', branch: 'lathe', files: { 'NOTES.md': 'mine\n' } });
  push.release();
  await stage.idle();

  for (const request of requests) expect((await request.archive()).summary.intent_id).toBe(request.id);
  expect(
    (await repository.git('ls-tree', '-r', '--name-only', 'lathe')).match(/summary\.json/g),
  ).toHaveLength(11);
  expect((await repository.read('lathe', 'NOTES.md')).toString()).toBe('mine\n');
});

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

test.each([
  ['lathe', 'is not Lathe'],
  ['lathe/old', 'beside any branch named "lathe/…"'],
])(
  'a branch named %s that a user makes later is left alone, and the result says why there is no archive',
  async (branch, words) => {
    const pr = await stage.pullRequest();
    let theirs = '';
    const meanwhile = async () => {
      theirs = await pr.repository.push({ by: 'writer', branch, from: 'main', files: { mine: 'x' } });
    };
    const request = await pr.run('echo x > x', { meanwhile });
    expect([request.title, request.body]).toEqual(['Pushed, not verified', expect.stringContaining(words)]);
    expect(await pr.repository.head(branch)).toBe(theirs);
  },
);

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
