import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, beforeEach, onTestFinished, vi } from 'vitest';
import { startQueueWorker } from '../../lib/infra/queue/worker.ts';
import { connectRedis } from '../../lib/infra/redis/connection.ts';
import { KEYS, PULSE } from '../../lib/infra/redis/keys.ts';
import { startPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { openStore } from '../../lib/requests/store.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { queueContextOf } from '../../workers/context.ts';

export const NOW = new Date('2030-01-01T00:00:00Z');
export const SECRET = 'a-made-up-secret';

/** The deadline is for a hung test, and no expectation of speed. */
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

export const jobFor = (intentId, group = 'a', queue = 'fleet') => ({ queue, group, job: { intentId } });

/** A real Redis for the file, emptied before each test. */
export function useRedis() {
  const server = {};
  beforeAll(async () => {
    const dataDir = await mkdtemp(join(tmpdir(), 'lathe-queue-'));
    const { searchPath } = parseSettings({ PATH: process.env.PATH }, dataDir);
    Object.assign(server, { dataDir }, await startPrivateRedis({ dataDir, searchPath }));
    server.redis = await connectRedis(server, 'wait', () => {});
    await server.redis.config('SET', 'appendfsync', 'no');
  });
  beforeEach(() => server.redis.flushall());
  afterAll(async () => {
    server.redis.disconnect();
    await server.stop();
    await rm(server.dataDir, { recursive: true });
  });
  return server;
}

/** One worker's process: its own connections, clock and log. Its leases outlast any test unless they are short. */
export async function openWorker(server, { leaseMs = 600_000 } = {}) {
  const store = await openStore({ socketPath: server.socketPath }, 'wait', () => {});
  const stop = new AbortController();
  const closers = [];
  const worker = {
    store,
    stop,
    logged: [],
    time: NOW,
    now: () => worker.time,
    settings: { leaseMs },
    redactor: createRedactor([SECRET]),
    stopping: stop.signal,
    draining: stop.signal,
    log: pino({}, { write: (line) => worker.logged.push(JSON.parse(line)) }),
    onClose: (close) => closers.push(close),
    add: (job, identities = []) => store.jobGroups.addOnce(job, identities),
    claim: (group = 'a') => store.jobGroups.next(worker, 'fleet', group),
    serve(processor, overrides = {}) {
      const context = { ...queueContextOf(worker), ...overrides };
      const serving = startQueueWorker(context, { queue: 'fleet', concurrency: 4, ...processor });
      worker.onClose(() => serving.close(true));
    },
  };
  onTestFinished(async () => {
    stop.abort();
    for (const close of closers) await close();
    await store.close();
  });
  return worker;
}

/** Says that Redis has not been away, so that a lease that has run out counts as abandoned. */
export const endGrace = ({ redis }) => redis.set(PULSE, 1);

export const locksOf = ({ redis }, queue) => redis.keys(`${KEYS.queues}:${queue}:*:lock`);

/** A promise that the test resolves, at the latest when it ends. */
export function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  onTestFinished(() => open());
  return { open, opened };
}
