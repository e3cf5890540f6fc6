import { DelayedError, type Job, Worker } from 'bullmq';
import type { Logger } from 'pino';
import { taskIdOf } from '../lib/domain/intent/intent.ts';
import type { ClaimedJob } from '../lib/infra/queue/job-groups.ts';
import type { Jobs, QueueName } from '../lib/infra/queue/jobs.ts';
import type { WorkerContext } from './context.ts';
import { keepLease, queueOptions, recoverAbandoned } from './leases.ts';
import { isInterruption, retryDelayMs } from './retry.ts';

export interface Handler<Name extends QueueName> {
  queue: Name;
  /** Must be safe to repeat. */
  handle(claimed: ClaimedJob<Jobs[Name]>): Promise<void>;
  /** Called in place of another attempt. */
  giveUp?(claimed: ClaimedJob<Jobs[Name]>, reason: string): Promise<void>;
}

export interface Processor<Name extends QueueName> extends Handler<Name> {
  concurrency: number;
  /** Called before each attempt at a group that another worker has left in mid-job, dead or only frozen. */
  takeOver?(group: string): Promise<void>;
}

/** Takes BullMQ's signals, each named for its group, and does that group's first job. */
export function startQueueWorker<Name extends QueueName>(
  context: WorkerContext,
  processor: Processor<Name>,
): Worker {
  const { log } = context;
  const { queue, concurrency } = processor;

  async function attend(groupSignal: Job): Promise<number | undefined> {
    if (groupSignal.stalledCounter > 0) await processor.takeOver?.(groupSignal.name);
    return attemptJob(context, processor, groupSignal.name).catch(async (err: unknown) => {
      await logQueueError(context, queue, groupSignal.name, err);
      throw err;
    });
  }

  const worker = new Worker(
    queue,
    async (groupSignal, token = '') => {
      const delayMs = await keepLease(context, { groupSignal, token }, () => attend(groupSignal));
      if (delayMs === undefined) return;
      await groupSignal.moveToDelayed(Date.now() + delayMs, token);
      throw new DelayedError();
    },
    { ...queueOptions(context), concurrency },
  );
  void recoverAbandoned(context, worker);
  return worker.on('error', (err) => log.warn({ err, queue }, 'A queue had a fault'));
}

/** Makes one attempt at a group's first job. If that is to be tried again, gives the time to wait. */
export async function attemptJob<Name extends QueueName>(
  context: WorkerContext,
  handler: Handler<Name>,
  group: string,
): Promise<number | undefined> {
  const { store, redactor, stopping } = context;
  const { queue } = handler;
  const claimed = await store.jobGroups.next(context, queue, group);
  if (claimed) {
    try {
      await handler.handle(claimed);
    } catch (fault) {
      // A stop breaks things in many ways, such as by a signal that also reaches git.
      const hasFailed = !stopping.aborted && !isInterruption(fault);
      const delayMs = hasFailed ? retryDelayMs(fault, claimed.attempt) : 0;
      const log = await logFor(context, claimed.job);
      const fields = { err: fault, queue, group, attempt: claimed.attempt };
      if (delayMs !== undefined) {
        if (hasFailed) await store.jobGroups.countFailure(claimed);
        log.warn({ ...fields, delayMs }, 'A job will be tried again');
        return delayMs;
      }
      log.error(fields, 'A job was given up');
      await handler.giveUp?.(claimed, await redactor.redact((fault as Error).message));
    }
    await store.jobGroups.finish(claimed);
  }
  await store.jobGroups.moveOn(queue, group);
  return undefined;
}

/** For a fault outside the job's own attempt. */
export async function logQueueError(
  context: WorkerContext,
  queue: QueueName,
  group: string,
  err: unknown,
): Promise<void> {
  const job = await context.store.jobGroups.peek(queue, group).catch(() => undefined);
  (await logFor(context, job)).error({ err, queue, group }, 'A lane waits for the next sweep');
}

/** Its lines name the job's Intent and run, as far as there are any. */
export async function logFor({ store, log }: WorkerContext, job: object | undefined): Promise<Logger> {
  if (!job || !('intentId' in job) || typeof job.intentId !== 'string') return log;
  const { intents } = store;
  const task = await intents
    .get(job.intentId)
    .then((intent) => intents.get(taskIdOf(intent)))
    .catch(() => undefined);
  return log.child({ intent: job.intentId, run: task?.run?.id });
}
