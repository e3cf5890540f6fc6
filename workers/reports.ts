import { reportLater } from '../lib/requests/alarms.ts';
import { deliverReport, showAgain } from '../lib/requests/reports.ts';
import type { WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';

/** Writes comments, reactions and check runs. */
export function reportsProcessor(context: WorkerContext): Processor<'reports'> {
  const { lanes } = context.store;
  return {
    queue: 'reports',
    concurrency: 4,
    async handle(turn): Promise<void> {
      try {
        await deliverReport(context, turn.job);
      } finally {
        // Then this worker's writes may have landed after the other's, even those that seemed to fail.
        if (await lanes.wasTakenOver(turn)) await showAgain(context, turn.job);
      }
    },
    giveUp: ({ job }) => reportLater(context, job),
  };
}
