import { reportLater } from '../lib/requests/alarms.ts';
import { deliverReport } from '../lib/requests/reports.ts';
import type { WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';

/** Writes comments, reactions and check runs. */
export function reportsProcessor(context: WorkerContext): Processor<'reports'> {
  return {
    queue: 'reports',
    concurrency: 4,
    handle: ({ job }) => deliverReport(context, job),
    giveUp: ({ job }) => reportLater(context, job),
  };
}
