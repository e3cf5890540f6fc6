import type { Processor } from '../lib/infra/queue/worker.ts';
import { deliverReport, inDoubt, showAgain } from '../lib/requests/reporting/reports.ts';
import { reportLater } from '../lib/requests/runs/timers.ts';
import type { WorkerContext } from './context.ts';

const SECOND_LOOK_MS = 60_000;

/** Writes comments, reactions and check runs. */
export function reportsProcessor(context: WorkerContext): Processor<'reports'> {
  const { jobGroups, timers } = context.store;
  return {
    queue: 'reports',
    concurrency: 4,
    async handle(claimed): Promise<void> {
      try {
        await deliverReport(context, claimed.job);
      } finally {
        // Then this worker's writes may have landed after the other's, even those that seemed to fail.
        if (await jobGroups.wasTakenOver(claimed)) await showAgain(context, claimed.job);
      }
    },
    // The other worker may yet write, and die before it can say so.
    async takeOver(group): Promise<void> {
      const job = inDoubt(await jobGroups.peek('reports', group));
      if (job) await timers.postpone({ group, job }, new Date(context.now().getTime() + SECOND_LOOK_MS));
    },
    giveUp: ({ job }) => reportLater(context, job),
  };
}
