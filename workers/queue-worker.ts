import { DelayedError, type Job, Worker } from 'bullmq';
import type { Logger } from 'pino';
import { taskIdOf } from '../lib/domain/intent/intent.ts';
import type { Turn } from '../lib/infra/queue/job-groups.ts';
import type { Jobs, QueueName } from '../lib/infra/queue/jobs.ts';
import type { WorkerContext } from './context.ts';
import { keepLease, queueOptions, recoverAbandoned } from './leases.ts';
import { isInterruption, retryDelayMs } from './retry.ts';

export interface Handler<Name extends QueueName> {
  queue: Name;
  /** Must be safe to repeat. */
  handle(turn: Turn<Jobs[Name]>): Promise<void>;
  /** Called in place of another attempt. */
  giveUp?(turn: Turn<Jobs[Name]>, reason: string): Promise<void>;
}

export interface Processor<Name extends QueueName> extends Handler<Name> {
  concurrency: number;
  /** Called before each attempt at a lane that another worker has left in mid-job, dead or only frozen. */
  takeOver?(lane: string): Promise<void>;
}

/** Takes BullMQ's wake-ups, each named for its lane, and does that lane's first job. */
export function startLaneWorker<Name extends QueueName>(
  context: WorkerContext,
  processor: Processor<Name>,
): Worker {
  const { log } = context;
  const { queue, concurrency } = processor;

  async function attend(wakeUp: Job): Promise<number | undefined> {
    if (wakeUp.stalledCounter > 0) await processor.takeOver?.(wakeUp.name);
    return takeTurn(context, processor, wakeUp.name).catch(async (err: unknown) => {
      await logSetback(context, queue, wakeUp.name, err);
      throw err;
    });
  }

  const worker = new Worker(
    queue,
    async (wakeUp, token = '') => {
      const delayMs = await keepLease(context, { wakeUp, token }, () => attend(wakeUp));
      if (delayMs === undefined) return;
      await wakeUp.moveToDelayed(Date.now() + delayMs, token);
      throw new DelayedError();
    },
    { ...queueOptions(context), concurrency },
  );
  void recoverAbandoned(context, worker);
  return worker.on('error', (err) => log.warn({ err, queue }, 'A queue had a fault'));
}

/** Makes one attempt at a lane's first job. If that is to be tried again, gives the time to wait. */
export async function takeTurn<Name extends QueueName>(
  context: WorkerContext,
  handler: Handler<Name>,
  lane: string,
): Promise<number | undefined> {
  const { store, redactor, stopping } = context;
  const { queue } = handler;
  const turn = await store.lanes.next(queue, lane);
  if (turn) {
    try {
      await handler.handle(turn);
    } catch (fault) {
      // A stop breaks things in many ways, such as by a signal that also reaches git.
      const hasFailed = !stopping.aborted && !isInterruption(fault);
      const delayMs = hasFailed ? retryDelayMs(fault, turn.attempt) : 0;
      const log = await logFor(context, turn.job);
      const fields = { err: fault, queue, lane, attempt: turn.attempt };
      if (delayMs !== undefined) {
        if (hasFailed) await store.lanes.countFailure(turn);
        log.warn({ ...fields, delayMs }, 'A job will be tried again');
        return delayMs;
      }
      log.error(fields, 'A job was given up');
      await handler.giveUp?.(turn, await redactor.redact((fault as Error).message));
    }
    await store.lanes.finish(turn);
  }
  await store.lanes.moveOn(queue, lane);
  return undefined;
}

/** For a fault outside the job's own attempt. */
export async function logSetback(
  context: WorkerContext,
  queue: QueueName,
  lane: string,
  err: unknown,
): Promise<void> {
  const job = await context.store.lanes.peek(queue, lane).catch(() => undefined);
  (await logFor(context, job)).error({ err, queue, lane }, 'A lane waits for the next sweep');
}

/** Its lines name the job's Intent and run, as far as there are any. */
export async function logFor({ store, log }: WorkerContext, job: object | undefined): Promise<Logger> {
  if (!job || !('intentId' in job) || typeof job.intentId !== 'string') return log;
  const { ledger } = store;
  const task = await ledger
    .get(job.intentId)
    .then((intent) => ledger.get(taskIdOf(intent)))
    .catch(() => undefined);
  return log.child({ intent: job.intentId, run: task?.run?.id });
}
