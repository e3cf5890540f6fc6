import { type Intent, threadKey } from '../lib/intent/intent.ts';
import { abandonRun, clearPush, finishRun, startRun } from '../lib/requests/run-states.ts';
import { taskOf } from '../lib/requests/task-of.ts';
import { runTask } from '../lib/task/run-task.ts';
import type { TaskPorts } from '../lib/task/task.ts';
import { mirrorFor, type WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';
import { ATTEMPTS, retryDelayMs } from './retry.ts';
import { whileWatched } from './run-watch.ts';

/** Takes approved Intents through the pipeline: one at a time on a pull request, in order of approval. */
export function runsProcessor(context: WorkerContext): Processor<'runs'> {
  return {
    queue: 'runs',
    concurrency: context.settings.concurrency,
    async handle({ job: { intentId }, attempt }): Promise<void> {
      await startRun(context, intentId);
      const intent = await context.store.ledger.get(intentId);
      if (intent.run) await carryOut(context, intent, intent.run.id, attempt);
    },
    giveUp: ({ job }, reason) => abandonRun(context, job.intentId, reason),
  };
}

async function carryOut(
  context: WorkerContext,
  intent: Intent,
  runId: string,
  attempt: number,
): Promise<void> {
  const { store, site, log } = context;
  const journal = store.journal(runId);
  if (intent.run?.report?.archival.kind === 'archived') return journal.startRetention();
  await journal.claim();
  log.info({ intent: intent.id, run: runId, attempt }, 'Took up a run');
  const ports = { ...(await portsFor(context, intent, runId, attempt)), journal };
  await site.sprites.run(threadKey(intent.payload.thread), async (workspace) => {
    const report = await whileWatched(context, { intentId: intent.id, journal }, (signal) =>
      runTask(taskOf(intent, runId), { ...ports, workspace, signal }),
    );
    await finishRun(context, intent.id, report);
    if (report.archival.kind === 'archived') await journal.startRetention();
    log.info({ intent: intent.id, run: runId, outcome: report.outcome.kind }, 'Finished a run');
  });
}

async function portsFor(
  context: WorkerContext,
  intent: Intent,
  runId: string,
  attempt: number,
): Promise<Omit<TaskPorts, 'journal' | 'workspace' | 'signal'>> {
  const { store, site, github, settings, redactor } = context;
  const { thread, limits, policy } = intent.payload;
  const budgets = {
    runUsd: limits.budgetUsd,
    repositoryDailyUsd: policy.limits.daily_budget_usd,
    dailyUsd: settings.ceilings.dailyBudgetUsd,
  };
  return {
    ...(await mirrorFor(context, intent)),
    sandbox: site.sandbox.kind,
    runAgent: site.runAgent,
    redactor,
    meter: store.meter({ id: runId, repositoryId: thread.repository.id }, budgets),
    destination: {
      author: () => github.committer(thread.repository),
      clear: (commit) => clearPush(context, intent.id, commit),
    },
    provenance: async () => ({ intent_id: intent.id, audit_head: await store.ledger.auditHead() }),
    // The result must not wait for its archive, which upkeep goes on trying.
    givesUpOn: (fault, phase) =>
      retryDelayMs(fault, attempt, phase === 'record' ? ATTEMPTS.few : ATTEMPTS.outage) === undefined,
  };
}
