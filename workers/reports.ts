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
    // A job that another worker has finished meanwhile was taken over, so this one's writes came late.
    async handle(turn): Promise<void> {
      await deliverReport(context, turn.job).catch(async (fault: unknown) => {
        if (await lanes.isFinished(turn)) await showAgain(context, turn.job);
        throw fault;
      });
      if (!(await lanes.finish(turn))) await showAgain(context, turn.job);
    },
    giveUp: ({ job }) => reportLater(context, job),
  };
}
