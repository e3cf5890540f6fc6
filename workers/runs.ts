import { type Run, type Sequel, type TaskIntent, taskIdOf, threadKey } from '../lib/intent/intent.ts';
import { expiryOf } from '../lib/intent/lifecycle.ts';
import type { RunReport } from '../lib/outcome/report.ts';
import { abandonRun, finishRun, startRun } from '../lib/requests/run-states.ts';
import { deliverSequel } from '../lib/requests/sequel.ts';
import { taskOf } from '../lib/requests/task-of.ts';
import { runTask } from '../lib/task/run-task.ts';
import type { WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';
import { retryDelayMs } from './retry.ts';
import { portsFor } from './run-ports.ts';
import { whileWatched } from './run-watch.ts';

/** Takes approved Intents through the pipeline: one at a time on a subject, in order of approval. */
export function runsProcessor(context: WorkerContext): Processor<'runs'> {
  const { store, now } = context;
  return {
    queue: 'runs',
    concurrency: context.settings.concurrency,
    async handle({ job: { intentId }, attempt }): Promise<void> {
      await startRun(context, intentId);
      const task = await store.ledger.getTask(taskIdOf(await store.ledger.getOnSubject(intentId)));
      if (!task.run) return;
      if (!isArchived(task.run)) await carryOut(context, task, task.run, attempt);
      const latest = await store.ledger.getOnSubject(task.id);
      if (latest.run && isArchived(latest.run))
        await store.journal(latest.run).startRetention(expiryOf(latest) ?? now());
    },
    giveUp: ({ job }, reason) => abandonRun(context, job.intentId, reason),
  };
}

function isArchived({ report }: Run): boolean {
  return report?.archival.kind === 'archived';
}

async function carryOut(
  context: WorkerContext,
  intent: TaskIntent,
  run: Run,
  attempt: number,
): Promise<void> {
  const { store, site, log } = context;
  const journal = store.journal(run);
  await journal.claim();
  log.info({ intent: intent.id, run: run.id, leg: run.leg, attempt }, 'Took up a run');
  const task = taskOf(intent, run, run.gateId ? await store.ledger.getOnSubject(run.gateId) : undefined);
  const ports = { ...(await portsFor(context, intent, run, attempt)), journal };
  await site.sprites.run(threadKey(intent.payload.thread), async (workspace) => {
    const report = await whileWatched(context, { intentId: intent.id, journal }, (signal) =>
      runTask(task, { ...ports, workspace, signal }),
    );
    const sequel = await sequelOf(context, { intent, run, report }, attempt);
    await finishRun(context, intent.id, { leg: run.leg, report, sequel });
    log.info({ intent: intent.id, run: run.id, outcome: report.outcome.kind }, 'Finished a run');
  });
}

async function sequelOf(
  context: WorkerContext,
  { intent, run, report }: { intent: TaskIntent; run: Run; report: RunReport },
  attempt: number,
): Promise<Sequel | undefined> {
  return deliverSequel(context, intent, run, report).catch(async (fault: Error) => {
    if (retryDelayMs(fault, attempt) !== undefined) throw fault;
    return { kind: 'refused', reason: await context.redactor.redact(fault.message) };
  });
}
