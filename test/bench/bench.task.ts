import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../lib/requests/store.ts';
import { packagePath } from '../../lib/util/package.ts';
import { shell } from '../scenarios/support/conversation.ts';
import { ownStage } from '../scenarios/support/stage.ts';
import { byCopying, lathesWay } from './archives.ts';
import { gitIn, largeRepository } from './large-repository.ts';
import { busyCoreMs, inTurn, median, msOf, openTable } from './measure.ts';
import { deliveriesPerSecond, multiply, stageOnRedis, startBareProbot } from './web.ts';

const report = openTable();
const large = await largeRepository();
const LARGE = { cloneOf: large.source, files: undefined };

test('intake', async () => {
  const stage = await stageOnRedis();
  await stage.serve(['--no-worker']);
  const { delivery } = await (await stage.pullRequest()).pull.comment(
    'writer',
    '/lathe process fix the test',
  );
  const load = {
    payload: delivery.payload,
    secret: stage.env.WEBHOOK_SECRET,
    seconds: 1.5,
    threads: Infinity,
  };
  const probot = await startBareProbot(stage);
  const rounds = await inTurn(19, async () => [
    await deliveriesPerSecond(stage.webhookUrl, load),
    await deliveriesPerSecond(probot, load),
    await deliveriesPerSecond(stage.webhookUrl, { ...load, threads: 100 }),
  ]);
  // Both servers are still being compiled for the first few.
  const [lathe, baseline, backlogged] = [0, 1, 2].map((side) =>
    median(rounds.slice(4).map((round) => round[side])),
  );
  report('Commands stored and acked', 'per s', lathe, { baseline, atLeast: 0.5 });
  // No worker empties these groups, so they need no signals: easier than the usual case, and not judged.
  report('The same, behind a backlog', 'per s', backlogged, { baseline });
});

test('start', async () => {
  const stage = await ownStage({ LATHE_RUNNER_COMMAND: 'date +%s%3N > started' }, { spawn: true });
  await stage.serve();
  const pr = await stage.pullRequest({ repository: LARGE });
  const waits = await inTurn(6, async () => {
    const request = await pr.ask('/lathe process this');
    await stage.idle();
    const clickedAt = Date.now();
    await request.press('approve');
    await stage.idle();
    return Number(await pr.text('started')) - clickedAt;
  });
  const clone = (index) =>
    gitIn(large.scratch, 'clone', '--quiet', '--depth', '1', `file://${large.source}`, `clone-${index}`);
  const baseline = median(await inTurn(5, (index) => msOf(() => clone(index))));
  report('Approval click to agent started', 'ms', median(waits.slice(1)), { baseline, atMost: 0.5 });
});

test('archive', async () => {
  const { archive, kibibytesOf } = await lathesWay(large, 'few');
  const times = (await inTurn(6, archive)).slice(1);
  const baseline = median((await inTurn(4, await byCopying(large))).slice(1));
  report('Archive built and pushed', 'ms', median(times), { baseline, atMost: 0.2 });
  report('Archive pushed', 'KiB', await kibibytesOf(6), { atMost: 300 });
});

test('thousandth', async () => {
  const { archive, tidy } = await lathesWay(large, 'many');
  // A worker tidies hourly, and GitHub allows it fewer than a hundred runs in that time.
  const times = await inTurn(1002, async (number) =>
    number % 100 === 50 ? tidy().then(() => archive(number)) : archive(number),
  );
  const around = (place) => median(times.slice(place - 3, place + 2));
  report('The 1,000th archive, to the 10th', 'ms', around(1000), { baseline: around(10), atMost: 2 });
});

test('lists', async () => {
  const stage = await stageOnRedis({ LATHE_RUNNER_COMMAND: 'echo x > x' });
  await stage.serve();
  const { id } = await (await stage.pullRequest()).carryOut(shell('true', '--yes'));
  const store = await openStore({ url: stage.env.REDIS_URL }, 'wait', () => {});
  onTestFinished(store.close);
  const intent = await store.intents.get(id);
  const paths = { 'API list': '/api/intents?state=completed', Overview: '/api/overview' };
  async function timesAt(size) {
    await multiply(store, intent, size);
    await stage.redis((redis) =>
      expect
        .poll(() => redis.info('persistence'), { timeout: 120_000 })
        .toContain('aof_rewrite_in_progress:0'),
    );
    const times = {};
    for (const [name, path] of Object.entries(paths)) {
      expect((await stage.api.get(path)).status).toBe(200);
      times[name] = median((await inTurn(200, () => msOf(() => stage.api.get(path)))).slice(100));
    }
    return times;
  }
  const [few, many] = [await timesAt({ from: 0, to: 10_000 }), await timesAt({ from: 10_000, to: 100_000 })];
  for (const name of Object.keys(paths))
    report(`${name} at 100,000 Intents, to 10,000`, 'ms', many[name], { baseline: few[name], atMost: 1.5 });
});

// The small repository shows what a run costs apart from the work on files.
test.each(['large', 'small'])('scale, %s repository', async (size) => {
  const stage = await stageOnRedis({
    LATHE_CONCURRENCY: '1',
    LATHE_RUNNER_COMMAND: 'sleep 10; date +%N > x',
  });
  await stage.serve(['--no-worker']);
  const repository = await stage.repository(size === 'large' ? LARGE : {});
  let [workers, opened] = [0, 0];
  async function round(wanted, runsEach) {
    for (; workers < wanted; workers++) await stage.startWorker(`host-${workers}`);
    const pulls = await inTurn(workers * runsEach, () =>
      stage.pullRequest({ repository, head: `feature-${++opened}` }),
    );
    await stage.idle();
    const busyBefore = busyCoreMs();
    const ms = await msOf(async () => {
      for (const { pull } of pulls) await pull.comment('writer', '/lathe process --yes this');
      await stage.idle();
    });
    expect(pulls.map(({ requests }) => requests[0].title)).toEqual(pulls.map(() => 'Pushed, not verified'));
    return { perMinute: (pulls.length * 60_000) / ms, coreMs: (busyCoreMs() - busyBefore) / pulls.length };
  }
  // The first round of each fills the new workers' mirrors.
  const onOne = await round(1, 1).then(() => round(1, 4));
  const onFour = await round(4, 1).then(() => round(4, 4));
  report(`Runs on 4 workers, to 1, ${size}`, 'per min', onFour.perMinute, {
    baseline: onOne.perMinute,
    atLeast: 3.5,
  });
  report(`Processor time for a run, ${size}`, 'ms', onFour.coreMs, { baseline: onOne.coreMs });
});

test('help', async () => {
  const timeOf = (...args) => msOf(() => execa(process.execPath, args, { extendEnv: false, env: {} }));
  const rounds = await inTurn(21, async () => [
    await timeOf(packagePath('dist', 'app', 'cli', 'main.js'), '--help'),
    await timeOf('-e', '0'),
  ]);
  const [help, baseline] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  report('lathe --help', 'ms', help, { baseline, atMost: 3 });
});

test('footprint', async () => {
  const stage = await ownStage({ LATHE_AGENT_RUNNER: 'claude-p-stream' }, { spawn: true });
  const { pid } = await stage.serve();
  await sleep(20_000);
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'));
  report('Idle memory of web and worker', 'MB', kilobytes / 1000, { atMost: 200 });

  const repository = await stage.repository();
  async function run(number) {
    const pr = await stage.pullRequest({ repository, head: `feature-${number}` });
    const known = stage.github.requests.length;
    stage.model.script([{ shell: 'echo x > x' }, { finish: { status: 'done', summary: 'Done.' } }]);
    const request = await pr.ask('/lathe process Write x.');
    await request.press('approve');
    await stage.idle();
    expect(request.title).toMatch(/^Pushed/);
    const calls = stage.github.requests.slice(known).filter(({ path }) => path.startsWith('/repos/'));
    return {
      reads: calls.filter(({ method }) => method === 'GET').length,
      writes: calls.filter(({ method }) => method !== 'GET').length,
    };
  }
  async function bytesInRedis(redis) {
    const bytes = { lasting: 0, expiring: 0 };
    for (const key of (await redis.keys('*')).filter((name) => !name.includes(':bull:')))
      bytes[(await redis.ttl(key)) < 0 ? 'lasting' : 'expiring'] += await redis.memory(
        'USAGE',
        key,
        'SAMPLES',
        0,
      );
    return bytes;
  }
  await run('first');
  const before = await stage.redis(bytesInRedis);
  const runs = await inTurn(5, run);
  const after = await stage.redis(bytesInRedis);
  const [reads, writes] = ['reads', 'writes'].map((kind) => median(runs.map((each) => each[kind])));
  report('GitHub writes', 'per run', writes, { atMost: 10 });
  report('GitHub reads', 'per run', reads);
  report(
    'Runs within 500 writes and 5,000 calls',
    'per hour',
    Math.floor(Math.min(500 / writes, 5000 / (reads + writes))),
  );
  for (const kind of ['lasting', 'expiring'])
    report(`Redis, ${kind}`, 'kB per run', (after[kind] - before[kind]) / 5000);
});
