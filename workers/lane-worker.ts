import { DelayedError, type Job, Worker } from 'bullmq';
import type { Jobs, QueueName } from '../lib/store/jobs.ts';
import { KEYS } from '../lib/store/keys.ts';
import type { Turn } from '../lib/store/lanes.ts';
import type { WorkerContext } from './context.ts';
import { retryDelayMs } from './retry.ts';

export interface Processor<Name extends QueueName> {
  queue: Name;
  concurrency: number;
  /** Must be safe to repeat. */
  handle(turn: Turn<Jobs[Name]>): Promise<void>;
  /** Called in place of another attempt. */
  giveUp?(turn: Turn<Jobs[Name]>, reason: string): Promise<void>;
}

/** Takes BullMQ's wake-ups, each named for its lane, and does that lane's first job. */
export function startLaneWorker<Name extends QueueName>(
  context: WorkerContext,
  processor: Processor<Name>,
): Worker {
  const { store, settings, log, redactor } = context;
  const { queue, concurrency } = processor;

  async function takeTurn(turn: Turn<Jobs[Name]>, wakeUp: Job, token: string | undefined): Promise<void> {
    try {
      await processor.handle(turn);
    } catch (fault) {
      const delayMs = retryDelayMs(fault, turn.attempt);
      const fields = { err: fault, queue, lane: wakeUp.name, attempt: turn.attempt };
      if (delayMs !== undefined) {
        log.warn({ ...fields, delayMs }, 'A job will be tried again');
        await wakeUp.moveToDelayed(Date.now() + delayMs, token);
        throw new DelayedError();
      }
      log.error(fields, 'A job was given up');
      await processor.giveUp?.(turn, await redactor.redact((fault as Error).message));
    }
    await store.lanes.finish(turn);
  }

  const worker = new Worker(
    queue,
    async (wakeUp, token) => {
      const turn = await store.lanes.next(queue, wakeUp.name);
      if (turn) await takeTurn(turn, wakeUp, token);
      await store.lanes.moveOn(queue, wakeUp.name);
    },
    {
      connection: store.redis,
      prefix: KEYS.queues,
      concurrency,
      lockDuration: settings.leaseMs,
      stalledInterval: settings.leaseMs / 2,
      // The journal bounds how often an agent starts. Saved work must survive any number of crashes.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    },
  );
  worker.on('failed', (job, err) =>
    log.error({ err, queue, lane: job?.name }, 'A lane waits for the next sweep'),
  );
  return worker.on('error', (err) => log.warn({ err, queue }, 'A queue had a fault'));
}
