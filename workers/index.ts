import type { WorkerContext } from './context.ts';
import { eventsProcessor } from './events.ts';
import { startLaneWorker } from './lane-worker.ts';
import { prepareProcessor } from './prepare.ts';
import { reportsProcessor } from './reports.ts';
import { runsProcessor } from './runs.ts';
import { startUpkeep } from './upkeep.ts';

/** Gives a function that stops them. A running agent is interrupted then, and starts again later. */
export function startWorkers(dependencies: Omit<WorkerContext, 'stopping'>): () => Promise<void> {
  const stop = new AbortController();
  const context = { ...dependencies, stopping: stop.signal };
  const workers = [
    startLaneWorker(context, eventsProcessor(context)),
    startLaneWorker(context, prepareProcessor(context)),
    startLaneWorker(context, runsProcessor(context)),
    startLaneWorker(context, reportsProcessor(context)),
    startUpkeep(context),
  ];
  return async () => {
    const closed = Promise.all(workers.map((worker) => worker.close()));
    stop.abort();
    await closed;
  };
}
