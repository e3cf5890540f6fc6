import { expect, test } from 'vitest';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { startHeldRun } from '../scenarios/support/fleet.ts';
import { expectOneOfEach } from '../scenarios/support/invariant.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { workerOnSmallDisk } from '../scenarios/support/small-disk.ts';

async function withoutWorker(settings = {}) {
  const stage = await stageOnSharedRedis({ LATHE_LEASE_SECONDS: '3', ...settings });
  await stage.serve(['--no-worker']);
  return stage;
}

/** An ordinary error is given up at the third attempt. */
async function expectPatience(worker) {
  const [, verdict] = await worker.printed(/"attempt":3,.*"msg":"A job (.*)"|"msg":"Finished a run"/);
  expect(verdict).toBe('will be tried again');
}

test('a full disk is named if it keeps an agent from starting, and waited out once one has finished', async () => {
  const stage = await withoutWorker();
  const { worker, fill, free } = await workerOnSmallDisk(stage, 30);
  const pr = await stage.pullRequest();

  await fill();
  const before = await pr.run('echo x > x');
  expect(before.body).toMatch(/no space left on device/i);
  expect(stage.model.requests).toEqual([]);

  await free();
  const head = await pr.pull.headSha();
  const running = pr.run('echo x > x; ask_model', {
    more: [{ ...ANSWER, before: () => fill() }],
  });
  // Twice, which shows that it tries again.
  await worker.printed(/waits to be saved.*waits to be saved/s);
  expect(await pr.pull.headSha()).toBe(head);
  await free();
  expect([(await running).title, await pr.text('x')]).toEqual(['Pushed, not verified', 'x\n']);

  await stage.makeTimersDue();
  await stage.github.until(() => before.body.includes('/tree/'), "the first run's archive");
});

test('saved work is not given up by a worker that takes it over with a full disk', async () => {
  const stage = await withoutWorker();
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

  await expectPatience(worker);
  await free();
  await stage.idle();

  await expectOneOfEach({ pr, head, request: pr.requests[0] }, 'Pushed, not verified');
  expect(stage.model.requests).toHaveLength(1);
});

test('saved work is not held back because there is no room to verify it', async () => {
  const stage = await withoutWorker();
  const first = stage.launch(['worker']);
  const repository = { policy: 'setup: []\nverify: ["sleep 5"]' };
  const pr = await stage.pullRequest({ repository, files: { large: 'a'.repeat(20e6) } });
  const head = await pr.pull.headSha();
  const { request, release } = await startHeldRun(stage, pr);
  const { worker, fill, free } = await workerOnSmallDisk(stage, 100, { LATHE_MIN_FREE_MB: '1' });
  await fill({ sparedMegabytes: 10 });
  release();
  await stage.reachesStep(request.id, 'verifying');
  await stage.kill('SIGKILL', first);

  await expectPatience(worker);
  await free();
  await stage.idle();
  await expectOneOfEach({ pr, head, request }, 'Pushed, verified');
});

test('a held patch that is approved while the disk is full is pushed once there is room', async () => {
  const stage = await withoutWorker();
  const first = stage.launch(['worker']);
  const pr = await stage.pullRequest();
  const request = await pr.run('echo @writer > CODEOWNERS');
  await stage.kill('SIGTERM', first);
  const { worker, fill, free } = await workerOnSmallDisk(stage, 30);
  await fill();
  await request.gate.press('approve');

  await expectPatience(worker);
  await free();
  await stage.idle();
  expect([request.title, await pr.text('CODEOWNERS')]).toEqual(['Pushed, not verified', '@writer\n']);
});

test('a worker whose disk stays full leaves runs to a busy one, and takes them again once it has room', async () => {
  const stage = await withoutWorker({ LATHE_CONCURRENCY: '1', LATHE_RUNNER_COMMAND: 'echo x > x' });
  await stage.startWorker();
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
