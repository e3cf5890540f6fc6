import { once } from 'node:events';
import { expect, test } from 'vitest';
import { attemptJob } from '../../lib/infra/queue/worker.ts';
import { GRACE, KEYS } from '../../lib/infra/redis/keys.ts';
import { queueContextOf } from '../../workers/context.ts';
import { startInbox } from '../../workers/fleet/inbox.ts';
import { RunDispatcher } from '../../workers/runs/dispatcher.ts';
import { endGrace, eventually, gate, jobFor, locksOf, NOW, openWorker, useRedis } from './support.ts';

const server = useRedis();
const WANT = { repository: { id: 1, name: 'acme/web' }, subject: '1-1', runId: 'run_1' };
const runOf = (id, group = '1-1') => jobFor(id, group, 'runs');
const waiting = () => server.redis.llen(`${KEYS.queues}:runs:wait`);
const isIdle = async () => expect(await server.redis.smembers(KEYS.busyGroups('runs'))).toEqual([]);

/** The worker that has the run's unsaved work is the best place for it. */
function register({ store }, id, { isBest = false } = {}) {
  const record = { id, host: id, concurrency: 1, sandbox: 'none', isDraining: false, isDiskShort: false };
  const unsavedRuns = isBest ? [WANT.runId] : [];
  const seenAt = NOW.toISOString();
  return store.workerRegistry.beat({ ...record, unsavedRuns, seenAt }, 600_000, { isFirst: true });
}

/** A real dispatcher and inbox, with one slot. One that does not fetch gets runs only by hand-over. */
async function startWorker(id, runs, { fetches = true, isBest, leaseMs, held, canClaim = true } = {}) {
  const worker = await openWorker(server, { leaseMs });
  await register(worker, id, { isBest });
  const sprites = {
    hasRoom: fetches,
    claimForTask() {
      if (!canClaim) return undefined;
      sprites.hasRoom = false;
      return { name: id };
    },
  };
  worker.resources = { workerId: id, sprites };
  async function handle({ job, attempt }) {
    runs.push(`${job.intentId} on ${id}, attempt ${attempt}`);
    if (held) await Promise.race([held.opened, once(worker.stopping, 'abort')]);
  }
  const dispatcher = new RunDispatcher(worker, {
    wantAt: async (group) => (await worker.store.jobGroups.peek('runs', group)) && WANT,
    attempt: (group) =>
      attemptJob(queueContextOf(worker), { queue: 'runs', handle }, group).finally(() => {
        sprites.hasRoom = fetches;
      }),
  });
  worker.onClose(startInbox(worker, { runs: dispatcher }).close);
  worker.onClose(() => dispatcher.close());
  return Object.assign(worker, { dispatcher });
}

/** A registered worker that reads its inbox only when the test does. */
async function silentWorker(id) {
  const worker = await openWorker(server);
  await register(worker, id, { isBest: true });
  return worker;
}

test('a group is handed to the better worker with its lease, in order, and at no cost of an attempt', async () => {
  const runs = [];
  const held = gate();
  const best = await startWorker('best', runs, { isBest: true, fetches: false, held });
  const first = await startWorker('first', runs);
  for (const id of ['1', '2']) await first.add(runOf(id));

  await eventually(() => {
    expect([first.dispatcher.groups, best.dispatcher.groups]).toEqual([[], ['1-1']]);
    expect(runs).toEqual(['1 on best, attempt 1']);
  });
  expect([await locksOf(server, 'runs'), await waiting()]).toEqual([[expect.any(String)], 0]);
  held.open();
  await eventually(isIdle);
  expect(runs).toEqual(['1 on best, attempt 1', '2 on best, attempt 1']);
  await eventually(async () => expect(await locksOf(server, 'runs')).toEqual([]));
});

test('the worker that was handed a lease renews it', async () => {
  const runs = [];
  const held = gate();
  await startWorker('best', runs, { isBest: true, fetches: false, leaseMs: 200, held });
  const first = await startWorker('first', runs);
  await first.add(runOf('1'));
  await eventually(() => expect([runs.length, first.dispatcher.groups]).toEqual([1, []]));

  await server.redis.del(`${KEYS.queues}:runs:1:lock`);
  await eventually(async () => expect(await locksOf(server, 'runs')).toHaveLength(1));
});

test('an offer that is not taken is withdrawn, and the run stays', async () => {
  const runs = [];
  const silent = await silentWorker('silent');
  await (await startWorker('first', runs)).add(runOf('1'));

  await eventually(isIdle);
  expect(runs).toEqual(['1 on first, attempt 1']);
  expect(await silent.store.workerRegistry.inboxes.take(silent, 'silent')).toEqual([]);
});

test('if a worker takes an offer and dies, the run is given out again, and the old token is worthless', async () => {
  const runs = [];
  const dying = await silentWorker('dying');
  const { workerRegistry } = dying.store;
  const late = await startWorker('late', runs, { fetches: false });
  const held = gate();
  const first = await startWorker('first', runs, { leaseMs: 2000, held });
  await first.add(runOf('1'));
  const [offer] = await eventually(async () => {
    const messages = await workerRegistry.inboxes.take(dying, 'dying');
    expect(messages).toHaveLength(1);
    return messages;
  });
  await eventually(() => expect(first.dispatcher.groups).toEqual([]));
  expect(runs).toEqual([]);

  await workerRegistry.stopBeating('dying');
  await endGrace(server);
  await server.redis.del(GRACE, `${KEYS.queues}:runs:${offer.jobId}:lock`);
  await eventually(() => expect(runs).toEqual(['1 on first, attempt 1']));
  await late.dispatcher.accept(offer);
  expect(late.dispatcher.groups).toEqual([]);
});

test('a worker that turns out to have no room gives the group back', async () => {
  const runs = [];
  const full = await startWorker('full', runs, { isBest: true, fetches: false, canClaim: false });
  const first = await startWorker('first', runs);
  await first.add(runOf('1'));
  const handOvers = () => first.logged.filter(({ msg }) => msg === 'Handed a run over').length;
  await eventually(() => expect(handOvers()).toBeGreaterThan(1));

  await register(full, 'full');
  await eventually(isIdle);
  expect(runs).toEqual(['1 on first, attempt 1']);
});

test('a group that has been passed on twice stays, though another worker looks better', async () => {
  const runs = [];
  const silent = await silentWorker('silent');
  const last = await startWorker('last', runs, { fetches: false });
  await (await startWorker('first', runs)).add(runOf('1'));
  const offer = await eventually(async () =>
    JSON.parse((await server.redis.lpop(KEYS.inbox('silent'))) ?? ''),
  );
  expect(offer).toMatchObject({ kind: 'lane', hops: 1 });

  await silent.store.workerRegistry.inboxes.send('last', { ...offer, hops: 2 });
  await eventually(isIdle);
  expect(runs).toEqual(['1 on last, attempt 1']);
  expect(last.logged).toEqual([]);
});

test('repositories take turns, and background work comes last', async () => {
  const runs = [];
  const { add } = await openWorker(server);
  const groups = ['later-1', '1-1', '1-2', '1-3', '2-1', '2-2', '3-1'];
  for (const group of groups) await add(runOf(group, group));
  await eventually(async () => expect(await waiting()).toBe(groups.length - 1));

  await startWorker('only', runs);
  await eventually(isIdle);
  expect(runs.map((run) => run.split(' ')[0])).toEqual(['1-1', '2-1', '3-1', '1-2', '2-2', '1-3', 'later-1']);
});
