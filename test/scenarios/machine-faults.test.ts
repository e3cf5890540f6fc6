import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ANSWER, latch, shell } from './support/conversation.ts';
import { expectOneOfEach } from './support/invariant.ts';
import { startSharedRedis } from './support/redis.ts';
import { DONE } from './support/skills.ts';
import { workerOnSmallDisk } from './support/small-disk.ts';
import { ownStage, PATH, sharedStage } from './support/stage.ts';

describe('a run makes its mirror anew', () => {
  const stage = sharedStage();
  const loose = (what) => `f=objects/$(git rev-parse $HEAD${what} | sed 's|..|&/|'); rm $f`;

  test.each([
    ['an empty object', `${loose(':a.txt')}; : > $f`],
    ['a missing tree', loose('^{tree}')],
    [
      'a pack that is cut short',
      'git repack -adq; f=$(ls objects/pack/*.pack); chmod u+w $f; truncate -s 200 $f',
    ],
    ['a ref that leads nowhere', `for f in refs/fetched/*; do echo ${'1'.repeat(40)} > $f; done`],
    ['a garbled config', "echo '[' > config"],
  ])('after %s', async (_, damage) => {
    const pr = await stage.pullRequest();
    await pr.carryOut('/lathe ask anything');
    const cwd = join(stage.dataDir, 'workers', '0', 'mirrors', `${pr.repository.id}.git`);
    const env = { PATH, HEAD: await pr.pull.headSha() };
    await execa('sh', ['-ec', damage], { cwd, env, extendEnv: false });

    const request = await pr.carryOut('/lathe process --yes run this\n```sh\ncat a.txt > x\n```');
    expect([request.title, await pr.text('x')]).toEqual(['Pushed, not verified', await pr.text('a.txt')]);
    expect((await request.archive()).summary.outcome.kind).toBe('pushed');
    expect(stage.model.requests).toHaveLength(2);
  });
});

describe('an overloaded model', () => {
  const stage = sharedStage();
  const WORK = [{ shell: 'echo x > x' }, DONE];

  test.each([
    ['claude-p-stream', 429],
    ['claude-p-stream', 529],
    ['codex-exec', 429],
    ['codex-exec', 529],
  ])('is asked again by %s after a %i, which costs nothing', async (runner, status) => {
    const pr = await stage.pullRequest();
    const head = await pr.pull.headSha();
    const script = [{ status, passes: true }, ...WORK];
    const request = await pr.carryOut(`/lathe process --yes --runner ${runner} Write x.`, { script });
    await expectOneOfEach({ pr, head, request });
    expect((await request.archive()).summary.cost.output_tokens).toBe(200);
  });

  test('that stays so ends the run, with its status and the work so far', async () => {
    const pr = await stage.pullRequest();
    const script = [{ shell: 'echo x > x' }, { status: 529 }];
    const request = await pr.carryOut('/lathe process --yes --runner claude-p-stream Write x.', { script });
    expect([request.body, request.check.conclusion]).toEqual([expect.stringContaining('529'), 'failure']);
    expect(await (await request.archive()).read('exported-files/x')).toBe('x\n');
  });
});

test('a full disk is named if it keeps an agent from starting, and waited out once one has finished', async () => {
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  const stage = await ownStage({ REDIS_URL: redis.url });
  await stage.serve(['--no-worker']);
  const { fill, free } = await workerOnSmallDisk(stage, 30);
  const pr = await stage.pullRequest();

  await fill();
  const before = await pr.run('echo x > x');
  expect(before.body).toMatch(/no space left on device/i);
  expect(stage.model.requests).toEqual([]);

  await free();
  const head = await pr.pull.headSha();
  const hasEnded = latch();
  const running = pr.run('echo x > x; ask_model', {
    more: [{ ...ANSWER, before: () => fill().then(hasEnded.open) }],
  });
  await hasEnded.opened;
  await sleep(2500);
  expect(await pr.pull.headSha()).toBe(head);
  await free();
  expect([(await running).title, await pr.text('x')]).toEqual(['Pushed, not verified', 'x\n']);

  await stage.hurry();
  await stage.github.until(() => before.body.includes('/tree/'), "the first run's archive");
});

test('saved work is not given up by a worker that takes it over with a full disk', async () => {
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  const stage = await ownStage({ REDIS_URL: redis.url, LATHE_LEASE_SECONDS: '3' });
  await stage.serve(['--no-worker']);
  const first = stage.launch(['worker']);
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const beforePush = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
  stage.model.script([ANSWER]);
  await pr.pull.comment('writer', shell('echo x > x', '--yes'));
  await beforePush.reached;
  const { worker, fill, free } = await workerOnSmallDisk(stage, 30);
  await fill();
  await stage.kill('SIGKILL', first);
  beforePush.release();

  const [, verdict] = await worker.printed(/"attempt":3,.*"msg":"A job (.*)"/);
  expect(verdict).toBe('will be tried again');
  await free();
  await stage.idle();

  await expectOneOfEach({ pr, head, request: pr.requests[0] }, 'Pushed, not verified');
  expect(stage.model.requests).toHaveLength(1);
});

test('a worker whose disk stays full leaves runs to a busy one, and takes them again once it has room', async () => {
  const redis = await startSharedRedis();
  onTestFinished(redis.stop);
  const stage = await ownStage({
    REDIS_URL: redis.url,
    LATHE_LEASE_SECONDS: '3',
    LATHE_CONCURRENCY: '1',
    LATHE_RUNNER_COMMAND: 'echo x > x',
  });
  await stage.serve(['--no-worker']);
  const other = stage.launch(['worker']);
  await other.printed(/worker is ready/);
  const { worker, fill, free } = await workerOnSmallDisk(stage, 30, { LATHE_MIN_FREE_MB: '10' });
  await fill();
  await worker.printed(/leaves runs to the others/);
  const pulls = [await stage.pullRequest(), await stage.pullRequest(), await stage.pullRequest()];
  const ask = ({ pull }) => pull.comment('writer', '/lathe process --yes this');

  await Promise.all(pulls.slice(0, 2).map(ask));
  await stage.idle();
  expect(worker.output()).not.toContain('Took up a run');

  await free();
  const held = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
  await ask(pulls[2]);
  await held.reached;
  pulls.push(await stage.pullRequest());
  await ask(pulls[3]);
  await worker.printed(/Took up a run/);
  held.release();
  await stage.idle();
  expect(pulls.map(({ requests }) => requests[0].title)).toEqual(pulls.map(() => 'Pushed, not verified'));
});
